"""What a maintainer would do next with a report."""

from enum import StrEnum

from app.domain.advice import Advice
from app.domain.findings import Blame, Change, Findings, ScriptSource, Verdict
from app.domain.run import Outcome

_UNLIKE_THE_REPORT = (Verdict.NEEDS_INFO, Verdict.NOT_REPRODUCED, Verdict.DIFFERENT_FAILURE)


class ActionKind(StrEnum):
    """The most telling first."""

    CLOSE_AS_FIXED = "close_as_fixed"
    USAGE = "usage"
    ANNOUNCED_CHANGE = "announced_change"
    REGRESSION = "regression"
    CONFIRMED = "confirmed"
    DUPLICATE = "duplicate"
    ASK = "ask"


def action_kind(findings: Findings, advice: Advice) -> ActionKind | None:
    """By the report's own evidence, so never `DUPLICATE`. None where the runs do not tell."""
    if findings.verdict is not Verdict.REPRODUCED:
        return ActionKind.ASK if findings.verdict in _UNLIKE_THE_REPORT else None
    if findings.boundary(Change.FIXED) or (findings.main and findings.main.outcome is Outcome.PASSED):
        return ActionKind.CLOSE_AS_FIXED
    if findings.blame is Blame.SCRIPT:
        return ActionKind.USAGE
    if any(change.is_later for change in findings.changes):
        return ActionKind.ASK
    if broke := findings.boundary(Change.BROKE):
        is_known = any(match.affected and match.package == broke.package for match in advice.matches)
        return ActionKind.ANNOUNCED_CHANGE if findings.was_announced or is_known else ActionKind.REGRESSION
    is_theirs = findings.script_source is ScriptSource.REPORTER
    return ActionKind.CONFIRMED if is_theirs and findings.blame is None else None
