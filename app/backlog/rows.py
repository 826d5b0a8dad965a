"""What the table says of one thread."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from app import intake
from app.bots.forum import Thread
from app.domain.action import ActionKind
from app.domain.findings import Change, Verdict
from app.replies import commits, wording
from app.replies.actions import LABELS, action_for
from app.replies.markdown import write_reply
from app.replies.phrases import release_name
from app.reports.answers import answer_of
from app.store.records import Report

COLUMNS = ("Issue", "Title", "Action", "Verdict", "Fixed in", "Still fails on", "Duplicates", "Details", "Link")


@dataclass(frozen=True)
class Row:
    """`details` are plain text with `code spans`. `duplicates` are the numbers of the others in its `group`."""

    number: str
    title: str
    url: str
    verdict: str
    details: str
    action: ActionKind | None = None
    fixed_in: str = ""
    still_fails_on: str = ""
    group: str | None = None
    duplicates: tuple[str, ...] = ()
    reply: str = ""

    @property
    def action_label(self) -> str:
        return LABELS[self.action] if self.action else ""

    @property
    def cells(self) -> tuple[str, ...]:
        found = (self.action_label, self.verdict, self.fixed_in, self.still_fails_on, " ".join(self.duplicates))
        return (self.number, self.title, *found, self.details, self.url)


def unread(thread: Thread, cause: str) -> Row:
    return Row(f"#{thread.key.rpartition('/')[2]}", intake.mask(thread.title), thread.url, "Not read", cause)


def row_of(thread: Thread, report: Report) -> Row:
    answer = answer_of(report)
    findings, action = answer.findings, action_for(answer)
    fixed, lacking = findings.boundary(Change.FIXED), wording.missing(answer)
    details = [answer.error or (action.summary if action else findings.reason)]
    details += [*map(commits.behind, findings.boundaries), *map(commits.behind, findings.changes[:1])]
    details += [lacking] if findings.verdict is not Verdict.REPRODUCED else []
    return replace(
        unread(thread, " ".join(filter(None, details))),
        verdict=wording.verdict(answer),
        action=action.kind if action else None,
        fixed_in=release_name(fixed.package, fixed.good) if fixed else "",
        still_fails_on=commits.still_fails_on(answer),
        group=report.group,
        reply=write_reply(answer),
    )


def in_order(rows: Sequence[Row]) -> list[Row]:
    """By action, with the issues that can be closed first, and each with its duplicates."""
    groups: dict[str, list[str]] = {}
    for row in rows:
        groups.setdefault(row.group or row.number, []).append(row.number)
    marked = [
        replace(row, duplicates=tuple(each for each in groups[row.group or row.number] if each != row.number))
        for row in rows
    ]
    return sorted(marked, key=lambda row: [*ActionKind, None].index(row.action))
