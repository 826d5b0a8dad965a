"""The editor that drafts and entries share, with the stored reports that its patterns would match."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from fastapi import Request, Response
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException

from app.catalog import KnownIssue
from app.curation import previews
from app.curation.entries import ChangedMeanwhile
from app.curation.previews import Hit
from app.domain.errors import RefusedInput
from app.errors import Conflict, NotFound
from app.service import Service
from app.web import entry_fields
from app.web.addresses import see_other
from app.web.mistakes import with_labels
from app.web.rendering import render
from app.web.visitors import Visitor

_MAX_PATTERNS_TRIED = 5
_EDITION = "edition"


@dataclass(frozen=True)
class Reach:
    """`hits` are the reports that a pattern or the entry fits, and `matched` the ids that the whole entry takes,
    which come first.

    `matched` is None while the entry is not valid, for the reason in `fault`.
    """

    hits: tuple[Hit, ...] = ()
    matched: frozenset[str] | None = None
    examined: int = 0
    next: str | None = None
    fault: str | None = None


def reach_of(service: Service, fields: Mapping[str, str]) -> Reach:
    """Patterns are tried alone too, so that one can be tuned before the rest of the entry is written."""
    cursor, tried, matched, fault = fields.get("cursor"), [], None, None
    try:
        for pattern in entry_fields.patterns_in(fields)[:_MAX_PATTERNS_TRIED]:
            tried.append(previews.preview_pattern(service, pattern, cursor))
        tried.insert(0, previews.preview_entry(service, entry_fields.issue_of(fields), cursor))
        matched = frozenset(hit.report.id for hit in tried[0].items)
    except RefusedInput as refusal:
        fault = with_labels(str(refusal))
    if not tried:
        return Reach(fault=fault)
    hits = {hit.report.id: hit for preview in tried for hit in preview.items}
    return Reach(tuple(hits.values()), matched, tried[0].examined, tried[0].next, fault)


def show(
    request: Request, service: Service, fields: Mapping[str, str], error: Exception | None = None, **about: object
) -> Response:
    """`about` is the `draft` or the `issue` that is being edited, if there is one yet."""
    values = {"draft": None, "issue": None, "saved": {}, "row_count": entry_fields.row_count, **about}
    return render(request, "editor.html", error, fields=fields, reach=reach_of(service, fields), **values)


def opened(entry: KnownIssue) -> dict[str, str]:
    """The fields with which an edit of the entry begins."""
    return entry_fields.fields_of(entry) | {_EDITION: entry.edition}


def published(entry: KnownIssue) -> str:
    return f"/known-issues/{entry.id}?done=published"


def apply(
    request: Request,
    service: Service,
    maintainer: Visitor,
    form: FormData,
    save: Callable[[KnownIssue, str | None], str],
    **about: object,
) -> Response:
    """Call `save` with the entry and the edition that it began from, unless the button only asked for a preview.

    `save` returns the path to go on to.
    """
    fields = entry_fields.tidied(form)
    try:
        maintainer.check(form)
        if "save" not in form:
            return show(request, service, fields, None, **about)
        entry = entry_fields.issue_of(fields)
        return see_other(request, save(entry, fields.get(_EDITION)))
    except ChangedMeanwhile as change:
        saved = entry_fields.differences(change.present, fields)
        return show(request, service, fields | {_EDITION: change.present.edition}, change, saved=saved, **about)
    except (Conflict, NotFound) as error:
        # The second request of a double click finds its entry there already.
        if entry in service.matcher.known_issues:
            return see_other(request, published(entry))
        return show(request, service, fields, error, **about)
    except (RefusedInput, HTTPException) as error:
        return show(request, service, fields, error, **about)
