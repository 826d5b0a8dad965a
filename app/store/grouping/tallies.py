"""Running counts over a group's reports, so that reading a group costs the same however large it is."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from enum import StrEnum

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.domain.action import action_kind
from app.domain.findings import Boundary, Findings, OutputChange, Verdict
from app.intake.reported import symptom_of
from app.store.dialects import insert_into
from app.store.models import ReportRow, TallyRow
from app.store.records import Mark, Status

# A short list names what the reporter suspects. A long one is all that they have installed.
_FEW_PACKAGES = 8
_MAX_VALUE_LENGTH = 120


class Facet(StrEnum):
    ACTION = "action"
    BLAME = "blame"
    BOUNDARY = "boundary"
    COMMIT = "commit"
    DAY = "day"
    PACKAGE = "package"
    SIGNATURE = "signature"
    SYMPTOM = "symptom"
    VERDICT = "verdict"
    VERSION = "version"


def marks_of(report: ReportRow) -> tuple[Mark, ...]:
    """What a report adds to its group's counts. A version is `package version`, as the reporter stated it."""
    if report.fingerprint is None:
        return ()
    stated = report.case.reading.environment
    failure = report.findings.failure or report.case.reading.failure
    involved = {report.package, *(frame.package for frame in (failure.frames if failure else ()))}
    versions = {
        name: version
        for name, version in stated.packages.items()
        if name in involved or len(stated.packages) <= _FEW_PACKAGES
    }
    if stated.python:
        versions["python"] = ".".join(stated.python.split(".")[:2])
    marks = [(Facet.DAY, report.created_at.date().isoformat()), (Facet.SIGNATURE, report.fingerprint)]
    marks += [(Facet.VERSION, f"{name} {version}") for name, version in versions.items()]
    findings, symptom = report.findings, symptom_of(report.case.reading, report.findings)
    action = action_kind(findings, report.recognition.advice) if report.status is Status.DONE else None
    kinds = {Facet.VERDICT: report.verdict, Facet.BLAME: findings.blame, Facet.ACTION: action}
    marks += [(facet, kind.value) for facet, kind in kinds.items() if kind]
    marks += [(Facet.SYMPTOM, symptom.kind.value)] if symptom else []
    marks += [(Facet.PACKAGE, name) for name in (report.package, *findings.suspects) if name]
    marks += causes_in(findings)
    return tuple(dict.fromkeys((facet.value, value) for facet, value in marks if len(value) <= _MAX_VALUE_LENGTH))


def causes_in(findings: Findings) -> Iterator[tuple[Facet, str]]:
    """A boundary is `package change good bad exact`, or `… wide`, and a commit `package sha`."""
    if findings.verdict is not Verdict.REPRODUCED:
        return
    for each in findings.boundaries:
        yield Facet.BOUNDARY, f"{each.package} {each.change} {each.good} {each.bad} {'exact' if each.exact else 'wide'}"
    narrowed: tuple[Boundary | OutputChange, ...] = (*findings.boundaries, *findings.changes)
    yield from ((Facet.COMMIT, f"{each.package} {each.commit.sha}") for each in narrowed if each.commit)


def count(session: Session, group_id: str, added: Iterable[Mark] = (), removed: Iterable[Mark] = ()) -> None:
    """Change a locked group's counts. One that reaches zero goes."""
    changes = Counter(added)
    changes.subtract(removed)
    rows = [{"group_id": group_id, "facet": f, "value": v, "reports": n} for (f, v), n in changes.items() if n]
    if not rows:
        return
    insert = insert_into(session, TallyRow)
    total = {"reports": TallyRow.reports + insert.excluded.reports}
    session.execute(insert.on_conflict_do_update(index_elements=["group_id", "facet", "value"], set_=total), rows)
    if min(changes.values()) < 0:
        session.execute(delete(TallyRow).where(TallyRow.group_id == group_id, TallyRow.reports <= 0))


def of_group(session: Session, group_id: str) -> Counter[Mark]:
    rows = session.execute(select(TallyRow.facet, TallyRow.value, TallyRow.reports).filter_by(group_id=group_id))
    return Counter({(facet, value): reports for facet, value, reports in rows})


def of_facets(session: Session, group_id: str, *facets: Facet) -> list[Counter[str]]:
    query = select(TallyRow.facet, TallyRow.value, TallyRow.reports).filter_by(group_id=group_id)
    rows = session.execute(query.where(TallyRow.facet.in_([facet.value for facet in facets]))).all()
    return [Counter({value: reports for own, value, reports in rows if own == facet}) for facet in facets]


def of_facet(
    session: Session, group_ids: Collection[str], facet: Facet, since: date | None = None
) -> defaultdict[str, Counter[str]]:
    """Return the counts by group and value. `since` is for days."""
    query = select(TallyRow.group_id, TallyRow.value, TallyRow.reports)
    query = query.where(TallyRow.group_id.in_(group_ids), TallyRow.facet == facet.value)
    if since:
        query = query.where(TallyRow.value >= since.isoformat())
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for group_id, value, reports in session.execute(query):
        counts[group_id][value] = reports
    return counts
