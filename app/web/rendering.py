"""Templates, and the policy under which a browser shows them."""

import secrets
import shlex
from datetime import UTC, datetime
from urllib.parse import urlencode

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from app.api import problems
from app.api.schemas.listings import Problem
from app.catalog.patterns import fill
from app.replies import actions, commits, evidence, outcomes, outputs, timings, wording
from app.replies.quoting import one_line, printable, split_spans
from app.store.text import storable
from app.web import grids, listings, mistakes
from app.web.addresses import path_of, root_of

POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def render(request: Request, template: str, error: Exception | None = None, /, **values: object) -> HTMLResponse:
    """An `error` sets the status, and reaches the template as `problem`."""
    problem = _problem_of(request, error) if error else None
    page = _templates.get_template(template).render(
        root=root_of(request),
        path=path_of(request),
        query=dict(request.query_params),
        maintainer=getattr(request.state, "maintainer", None),
        problem=problem,
        **values,
    )
    headers = {"Content-Security-Policy": POLICY, **(problems.headers_of(error, problem) if error and problem else {})}
    return HTMLResponse(storable(page), problem.status if problem else 200, headers)


def _problem_of(request: Request, error: Exception) -> Problem:
    problem = problems.problem_of(request, error)
    detail = mistakes.described(error) if isinstance(error, RequestValidationError) else problem.detail
    return Problem(title=mistakes.title_of(problem.status), status=problem.status, detail=mistakes.with_labels(detail))


def _prose(text: str) -> Markup:
    pieces = split_spans(printable(text))
    return Markup().join(Markup("<code>{}</code>").format(piece) if is_code else piece for piece, is_code in pieces)


def _counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def _ago(moment: datetime) -> Markup:
    seconds = int((datetime.now(UTC) - moment).total_seconds())
    words = next((f"{_counted(seconds // size, unit)} ago" for unit, size in _UNITS if seconds >= size), "just now")
    time = Markup('<time datetime="{}" title="{:%Y-%m-%d %H:%M} UTC">{}</time>')
    return time.format(moment.isoformat(timespec="seconds"), moment, words)


def _changed(query: dict[str, str], **changes: object) -> str:
    """The query string with some parameters changed. Empty ones are left out."""
    return "?" + urlencode({name: value for name, value in (query | changes).items() if value})


_templates = Environment(
    loader=PackageLoader("app.web"), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_templates.globals.update(
    wording=wording,
    actions=actions,
    commits=commits,
    evidence=evidence,
    outcomes=outcomes,
    outputs=outputs,
    timings=timings,
    grids=grids,
    listings=listings,
    mistakes=mistakes,
    now=lambda: datetime.now(UTC),
    nonce=lambda: secrets.token_hex(16),
)
_templates.filters.update(
    prose=_prose,
    printable=printable,
    one_line=one_line,
    counted=_counted,
    ago=_ago,
    changed=_changed,
    shell=shlex.join,
    fallbacks=lambda text: fill(text, {}),
)
