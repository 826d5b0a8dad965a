"""The action that a report suggests to a maintainer, with its reason."""

from dataclasses import dataclass

from app.domain.action import ActionKind, action_kind
from app.domain.findings import Change, Findings
from app.replies.answer import Answer
from app.replies.commits import newest_code
from app.replies.phrases import release_name

LABELS = {
    ActionKind.CLOSE_AS_FIXED: "Close as fixed",
    ActionKind.USAGE: "Usage",
    ActionKind.ANNOUNCED_CHANGE: "Announced change",
    ActionKind.REGRESSION: "Regression",
    ActionKind.CONFIRMED: "Confirmed",
    ActionKind.DUPLICATE: "Duplicate",
    ActionKind.ASK: "Ask the reporter",
}


@dataclass(frozen=True)
class Action:
    kind: ActionKind
    summary: str


def action_for(answer: Answer) -> Action | None:
    """None until the investigation has ended. A duplicate is called one only where it would else stay open."""
    kind = action_kind(answer.findings, answer.advice) if answer.ended and not answer.error else None
    if answer.is_a_duplicate and kind in (ActionKind.REGRESSION, ActionKind.CONFIRMED):
        return Action(ActionKind.DUPLICATE, "An earlier report has the same signature.")
    return Action(kind, _reason(kind, answer.findings)) if kind else None


def _reason(kind: ActionKind, findings: Findings) -> str:
    fixed, broke = findings.boundary(Change.FIXED), findings.boundary(Change.BROKE)
    match kind:
        case ActionKind.CLOSE_AS_FIXED if fixed:
            return f"Fixed {'in' if fixed.exact else 'by'} {release_name(fixed.package, fixed.good)}."
        case ActionKind.CLOSE_AS_FIXED if findings.main:
            return f"Fixed in {newest_code(findings.main)}."
        case ActionKind.USAGE:
            return "A patch to the reporter's script mends it."
        case ActionKind.ANNOUNCED_CHANGE if broke and findings.was_announced:
            return f"{release_name(broke.package, broke.good)} warned of this change."
        case ActionKind.ANNOUNCED_CHANGE if broke:
            return f"It looks like a known change in {release_name(broke.package, broke.bad)}."
        case ActionKind.REGRESSION if broke:
            since = "with" if broke.exact else f"after {broke.good}, by"
            return f"It began {since} {release_name(broke.package, broke.bad)}. The runs saw no warning of that."
        case ActionKind.CONFIRMED:
            return "It is reproduced, and no release that was tried fixes it. The runs do not show whose fault it is."
    if later := next((each for each in findings.changes if each.is_later), None):
        release = release_name(later.package, later.after)
        return f"It changes {'in' if later.exact else 'by'} {release}. Ask whether it is right there."
    return findings.reason
