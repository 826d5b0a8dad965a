"""Reading reports."""

from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy.orm import Session

from app.distributions import canonical_name
from app.domain.run import Run
from app.errors import NoSuchReport, NotFound
from app.service import Service
from app.store import figures, jobs, reports
from app.store.paging import Page
from app.store.records import Progress, Report, ReportSummary


def require_report(session: Session, report_id: str) -> Report:
    report = reports.get(session, report_id)
    if report is None:
        raise NoSuchReport
    return report


def get_report(service: Service, report_id: str) -> Report:
    with service.database.read() as session:
        return require_report(session, report_id)


def get_progress(service: Service, report_id: str) -> Progress:
    for progress in progress_of(service, [report_id]).values():
        return progress
    raise NoSuchReport


def progress_of(service: Service, report_ids: Collection[str]) -> dict[str, Progress]:
    """Cheap enough to poll. Reports that are gone are left out."""
    with service.database.read() as session:
        return reports.progress(session, report_ids)


def place_in_line(service: Service, report_id: str) -> int | None:
    """From 1, while the report waits for a worker."""
    with service.database.read() as session:
        return jobs.place_in_line(session, report_id, datetime.now(UTC))


def get_run(service: Service, report_id: str, run_id: str) -> Run:
    with service.database.read() as session:
        run = reports.get_run(session, report_id, run_id)
    if run is None:
        raise NotFound("There is no such run. A report keeps only the runs of its latest revision.")
    return run


def kept_figures(service: Service, report_id: str) -> frozenset[str]:
    """The ids of the figures that fitted into the report's size limit."""
    with service.database.read() as session:
        return figures.ids(session, report_id)


def get_figure(service: Service, report_id: str, figure_id: str) -> bytes:
    with service.database.read() as session:
        png = figures.png(session, report_id, figure_id)
    if png is None:
        raise NotFound("There is no such figure. A report keeps only those of its latest revision, up to a size limit.")
    return png


def get_reproducer(service: Service, report_id: str) -> str:
    report = get_report(service, report_id)
    if report.findings.reproducer is None:
        cause = "its script did not reproduce a failure" if report.status.ended else "it is still being investigated"
        raise NotFound(f"This report has no reproducer, as {cause}.")
    return report.findings.reproducer


def list_reports(service: Service, only: reports.ReportFilter, cursor: str | None, limit: int) -> Page[ReportSummary]:
    only = replace(only, package=canonical_name(only.package) if only.package else None)
    with service.database.read() as session:
        return reports.page(session, only, cursor, limit)


def check_database(service: Service) -> None:
    """Raise DatabaseUnavailable unless a query gets an answer."""
    list_reports(service, reports.ReportFilter(), None, 1)
