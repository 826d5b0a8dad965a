"""Puts a draft entry together from what its sources propose and what maintainers have changed."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from app.catalog.known_issue import KnownIssue

_WITHOUT_SOURCE = KnownIssue.model_validate(
    {
        "id": "draft",
        "title": "A draft whose report is gone",
        "package": "python",
        "cause": "The report that this was drafted from is gone.",
        "examples": ["Give an example."],
        "fixes": [{"summary": "Give a fix."}],
        "unproven": "Its proof went with its report.",
    }
)
_LISTS = ("examples", "patterns", "fixes", "links")


def combined(draft_id: str, proposals: Sequence[KnownIssue], edits: Mapping[str, Any]) -> KnownIssue:
    """The first proposal, widened to take in the others, under `edits`, which are fields as JSON."""
    proposals = proposals or [_WITHOUT_SOURCE]
    lists = {
        field: tuple(dict.fromkeys(item for each in proposals for item in getattr(each, field))) for field in _LISTS
    }
    proposed = proposals[0].model_copy(update={"id": draft_id, **lists, **_conditions(proposals)})
    fields = proposed.model_dump(mode="json") | dict(edits)
    if edits.get("proof") or edits.get("unproven"):
        fields["unproven" if edits.get("proof") else "proof"] = None
    elif fields["proof"] is None:
        fields["unproven"] = fields["unproven"] or _WITHOUT_SOURCE.unproven
    try:
        return KnownIssue.model_validate(fields)
    except ValidationError:
        # Edits that were made over different sources need not fit together.
        return proposed


def _conditions(proposals: Sequence[KnownIssue]) -> dict[str, Any]:
    """Those that the failure of every proposal meets."""
    first, framed = proposals[0], [each for each in proposals if each.frames]
    types = tuple(dict.fromkeys(name for each in proposals for name in each.types))
    frames = tuple(dict.fromkeys(each.frames for each in framed))
    others_show_frames = any("site-packages" in each.examples[0] for each in proposals if not each.frames)
    if others_show_frames:
        frames = ()
    elif len(frames) > 1:
        frames = (("|".join(dict.fromkeys(each[0] for each in frames)),),)
    disagree = any(
        each.affected and (each.package, each.affected) != (first.package, first.affected) for each in proposals
    )
    return {
        "types": types if all(each.types for each in proposals) else (),
        "frames": frames[0] if frames else (),
        "needs_frames": len(framed) == len(proposals) and any(each.needs_frames for each in proposals),
        "affected": "" if disagree else first.affected,
    }


def edits_apart_from(edits: Mapping[str, Any], proposal: KnownIssue) -> dict[str, Any]:
    """Return the edits without what they took over from a proposal that is withdrawn.

    Edited examples and proofs go whole, as they are most likely the reporter's text with small changes.
    """
    theirs = proposal.model_dump(mode="json")
    message = json.dumps(proposal.title.partition(": ")[2] or proposal.title)[1:-1]
    kept: dict[str, Any] = {}
    for field, value in edits.items():
        if field in ("examples", "proof", "unproven"):
            continue
        if isinstance(value, list):
            if own := [item for item in value if item not in theirs[field] and message not in json.dumps(item)]:
                kept[field] = own
        elif message not in json.dumps(value):
            kept[field] = value
    return kept
