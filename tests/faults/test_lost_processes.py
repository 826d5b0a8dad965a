"""Every accepted report ends exactly once, whichever process dies under it."""

import signal

import pytest
from sqlalchemy import select

from app.store.models import JobRow
from app.store.records import Status
from tests.faults.cluster import kill, mainly_on
from tests.package_index import GADGET_POST, assert_solved
from tests.servers import eventually
from workers.tasks.broker import CeleryDispatcher

SLEEPER = "```python\nimport time\ntime.sleep({})\n```"


@mainly_on("postgresql")
def test_report_outlives_a_killed_worker_and_a_killed_server_and_keeps_its_runs(cluster):
    report_id = cluster.submit(GADGET_POST)
    kill(cluster.server)
    before = cluster.at_moment(report_id, lambda report: len(report.runs) >= 2, lambda: kill(cluster.worker))
    cluster.start_worker(REPROBOT_SLICE_SECONDS="1")
    cluster.start_server()
    report = cluster.ended_once(report_id)
    assert_solved(report)
    # A run that was done again would have taken a different time.
    timings = {(run["id"], run["seconds"]) for run in report["reproduction"]["runs"]}
    assert {(run.id, run.seconds) for run in before.runs} < timings
    cluster.worker.send_signal(signal.SIGTERM)
    assert cluster.worker.wait() == 0


@mainly_on("postgresql")
def test_reports_outlive_a_redis_that_stops_and_forgets_and_messages_that_come_twice(cluster, redis_server):
    before = [cluster.submit(SLEEPER.format(f"0.{number}")) for number in range(3)]
    redis_server.stop()
    meanwhile = cluster.submit(SLEEPER.format(0.4))
    with cluster.database.read() as session:
        jobs = session.execute(select(JobRow.id, JobRow.queue)).all()
    redis_server.start()
    sender = CeleryDispatcher(redis_server.url)
    assert all(sender.send(job) for job in 2 * jobs)
    flushed = cluster.submit(SLEEPER.format(0.5))
    with redis_server.client() as client:
        client.flushall()
    assert all(sender.send(job) for job in 2 * jobs)
    for report_id in (*before, meanwhile, flushed):
        assert cluster.ended_once(report_id)["reproduction"]["verdict"] == "not_reproduced"


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_report_outlives_a_restart_of_postgresql(cluster, postgres_server):
    report_id = cluster.submit(GADGET_POST)
    eventually(lambda: cluster.client.get(f"/reports/{report_id}").json()["reproduction"]["runs"])
    postgres_server.stop()
    try:
        refused = cluster.client.post("/reports", content=GADGET_POST)
    finally:
        postgres_server.start()
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
    assert_solved(cluster.ended_once(report_id))


@mainly_on("sqlite")
def test_job_that_kills_every_worker_fails_with_the_reason_and_blames_no_script(embedded):
    embedded.start_server(REPROBOT_MAX_ATTEMPTS="2")
    report_id = embedded.submit(SLEEPER.format(100))
    for attempt in (1, 2):
        eventually(lambda attempt=attempt: attempts_begun(embedded) == attempt)
        kill(embedded.server)
        embedded.start_server(REPROBOT_MAX_ATTEMPTS="2")
    report = embedded.ended_once(report_id)
    assert report["status"] == Status.FAILED
    assert report["error"] == "The worker stopped without finishing. Gave up after 2 attempts."
    assert (report["failure"], report["reproduction"]["verdict"]) == (None, None)


def attempts_begun(cluster):
    with cluster.database.read() as session:
        return session.scalar(select(JobRow.attempt))
