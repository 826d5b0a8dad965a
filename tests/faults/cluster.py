"""A server and a Celery worker as processes that a test may kill, on a database that notes each report's ending."""

from contextlib import ExitStack

import pytest
from sqlalchemy import text

from app.reports import queries
from app.settings import Settings
from app.store import reports
from reprobot.wiring import open_database
from tests.cli.commands import running, serving
from tests.package_index import PYTHON
from tests.servers import eventually

HASTY = {
    "REPROBOT_PYTHONS": PYTHON,
    "REPROBOT_LEASE_SECONDS": "2",
    "REPROBOT_RETRY_SECONDS": "0.1",
    "REPROBOT_SWEEP_SECONDS": "0.2",
    # A loaded machine can let a lease this short run out.
    "REPROBOT_MAX_ATTEMPTS": "8",
}
_ENDS = "AFTER UPDATE OF finished_at ON reports FOR EACH ROW WHEN (NEW.finished_at IS NOT NULL)"
_NOTE = "INSERT INTO endings VALUES (NEW.id);"
_TRIGGERS = {
    "sqlite": [f"CREATE TRIGGER note {_ENDS} BEGIN {_NOTE} END"],
    "postgresql": [
        f"CREATE FUNCTION note() RETURNS trigger AS $$ BEGIN {_NOTE} RETURN NEW; END $$ LANGUAGE plpgsql",
        f"CREATE TRIGGER note {_ENDS} EXECUTE FUNCTION note()",
    ],
}


class Cluster(ExitStack):
    def __init__(self, variables):
        super().__init__()
        self.variables = variables
        self.database = self.enter_context(open_database(Settings(database_url=variables["REPROBOT_DATABASE_URL"])))
        with self.database.write() as session:
            for statement in ("CREATE TABLE endings (report_id TEXT)", *_TRIGGERS[self.database.engine.name]):
                session.execute(text(statement))

    def start_server(self, **variables):
        self.server, self.client = self.enter_context(serving(self.variables | variables))

    def start_worker(self, **variables):
        self.worker = self.enter_context(running("worker", variables=self.variables | variables))

    def submit(self, post):
        response = self.client.post("/reports", content=post)
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def at_moment(self, report_id, is_moment, act):
        """Act while the report is locked, so that its worker cannot move on first. Return the report as it stood."""

        def attempt():
            with self.database.write() as session:
                reports.lock(session, report_id)
                report = queries.require_report(session, report_id)
                assert not report.status.ended, "the report ended before the moment came"
                if is_moment(report):
                    act()
                    return report
            return None

        return eventually(attempt)

    def ended_once(self, report_id):
        report = self.client.get(f"/reports/{report_id}?wait=300").json()
        with self.database.read() as session:
            endings = session.scalar(text("SELECT count(*) FROM endings WHERE report_id = :id"), {"id": report_id})
            jobs = session.scalar(text("SELECT count(*) FROM jobs WHERE report_id = :id"), {"id": report_id})
        assert (endings, jobs) == (1, 0)
        return report


def kill(process):
    process.kill()
    process.wait()


def mainly_on(database):
    """These tests are slow, so on the other database they count as heavy."""
    kinds = [
        pytest.param(each, marks=() if each == database else pytest.mark.heavy) for each in ("sqlite", "postgresql")
    ]
    return pytest.mark.parametrize("database_url", kinds, indirect=True)
