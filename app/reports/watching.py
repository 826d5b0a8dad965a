"""Watching for the release that fixes a report.

A watch job runs the report on the new release and shows nothing. Only if it passes there is the report run afresh.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from packaging.version import Version
from sqlalchemy.orm import Session

from app.access.callers import Caller
from app.domain.errors import ServiceFault
from app.errors import NoSuchReport
from app.reports import lifecycle
from app.service import Service
from app.store import jobs, reports
from app.store.forums import forum_threads
from app.store.records import Job

log = logging.getLogger(__name__)

# A rerun keeps the trust that the report had, and gains none.
_WATCHER = Caller("watch", trusted=True)


def look_for_releases(service: Service, newest_of: Callable[[str], str | None]) -> int:
    """Queue a job for each group that a new release might fix, and return how many. The sweeper sends them."""
    with service.database.read() as session:
        packages = [each for each in reports.reproduced_packages(session) if each != "python"]
    queued = 0
    for package in packages:
        try:
            queued += _queue(service, package, newest) if (newest := newest_of(package)) else 0
        except ServiceFault as error:
            log.warning("Could not look for a release of %s. %s", package, error)
    return queued


def conclude(service: Service, job: Job, *, passed: bool) -> None:
    """End a watch job. Where the release passed, the rest of the report's group gets its turn."""
    assert job.new_release
    with service.database.write() as session:
        if not passed:
            jobs.finish(session, job, datetime.now(UTC))
            return
        report, package = reports.get(session, job.report_id), job.new_release.partition(" ")[0]
        members = list(reports.reproduced_in(session, package, report.group)) if report and report.group else []
    with suppress(NoSuchReport):
        lifecycle.rerun(service, job.report_id, _WATCHER, new_release=job.new_release)
    _add_jobs(service, [each for each, _, findings in members if findings.is_unfixed], job.new_release)


def _queue(service: Service, package: str, version: str) -> int:
    mark = f"watch {package}"
    with service.database.read() as session:
        if forum_threads.mark(session, mark) == version:
            return 0
        newest: dict[str, str] = {}
        for report_id, group, findings in reports.reproduced_in(session, package):
            if findings.is_unfixed:
                newest.setdefault(group or report_id, report_id)
        behind = [each for each in newest.values() if not _has_run_on(session, each, package, version)]
    _add_jobs(service, behind, f"{package} {version}")
    with service.database.write() as session:
        forum_threads.set_mark(session, mark, version)
    return len(behind)


def _add_jobs(service: Service, report_ids: list[str], release: str) -> None:
    for report_id in report_ids:
        with service.database.write() as session:
            report = reports.get(session, report_id)
            # A report that was run again for this release, and still is not fixed, must not be queued by its group.
            if report and report.case.new_release != release:
                jobs.add_watch(session, report_id, release, datetime.now(UTC))


def _has_run_on(session: Session, report_id: str, package: str, version: str) -> bool:
    ran = (run.lock.shown_packages.get(package) for run in reports.runs(session, report_id))
    return any(Version(each) >= Version(version) and not Version(each).is_prerelease for each in filter(None, ran))
