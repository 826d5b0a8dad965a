"""Every error as an RFC 9457 problem document."""

import json
import logging
import re
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from app.api.schemas.listings import Problem
from app.domain.errors import RefusedInput, ServiceFault, TooLarge
from app.errors import Conflict, NotAuthenticated, NotFound, NotNow, QueueFull, TooOften

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
_STATUSES: dict[type[Exception], int] = {
    TooLarge: 413,
    TooOften: 429,
    QueueFull: 503,
    RefusedInput: 422,
    NotAuthenticated: 401,
    NotFound: 404,
    Conflict: 409,
}
HANDLED: tuple[type[Exception], ...] = (*_STATUSES, ServiceFault, HTTPException, RequestValidationError, Exception)
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}

# By the start of pydantic's name for the fault.
_WAYS_OUT = {
    "missing": "It is missing",
    "extra_forbidden": "There is no such field",
    "string_too_long": "It is too long. Keep it to {max_length:,} characters",
    "string_too_short": "It is empty",
    "too_long": "It has too many items. Keep it to {max_length:,}",
    "date_": "Write a day as 2025-03-31",
    "int_": "It must be a whole number",
    "bool_": "It must be true or false",
}


def problem_of(request: Request, error: Exception) -> Problem:
    status, detail = _status_and_detail(request, error)
    return Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)


def respond(request: Request, error: Exception) -> Response:
    problem = problem_of(request, error)
    return Response(json.dumps(problem.model_dump()), problem.status, headers_of(error, problem), MEDIA_TYPE)


def headers_of(error: Exception, problem: Problem) -> Mapping[str, str]:
    if isinstance(error, NotNow):
        return {"Retry-After": str(error.seconds)}
    return (error.headers if isinstance(error, HTTPException) else _HEADERS.get(problem.status)) or {}


def describe_invalid(faults: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's errors as sentences that name each field."""
    named = [f"{'.'.join(map(str, fault['loc']))[:100] or 'body'}: {in_plain_words(fault)}" for fault in faults]
    return " ".join(named[:10])


def in_plain_words(fault: Mapping[str, Any]) -> str:
    """What is wrong with one value, as a sentence."""
    kind = next((each for each in _WAYS_OUT if fault["type"].startswith(each)), None)
    words = _WAYS_OUT[kind].format_map(fault.get("ctx", {})) if kind else fault["msg"].removeprefix("Value error, ")
    words = words.replace("Input should be", "It must be", 1)
    # A check of the whole value may begin with the path of the field at fault.
    first = words[:1] if re.match(r"[\w.]+: ", words) else words[:1].upper()
    return f"{first}{words[1:].rstrip('.')}."


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that can end in these problems, or in any other."""
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    named: dict[int | str, str] = {status: HTTPStatus(status).phrase for status in statuses}
    return {key: {"description": text, "content": content} for key, text in {**named, "default": "A problem"}.items()}


def _status_and_detail(request: Request, error: Exception) -> tuple[int, str]:
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return status, str(error)
    if isinstance(error, RequestValidationError):
        return 422, describe_invalid(error.errors())
    if isinstance(error, HTTPException):
        by_status = {404: "There is nothing at this address.", 405: f"This address does not take {request.method}."}
        return error.status_code, by_status.get(error.status_code, error.detail)
    if isinstance(error, ServiceFault):
        # The cause may name the service's hosts, so it goes to the operator alone.
        log.error("%s", error)
        return 503, "The service cannot use its database. Try again shortly."
    return 500, "The service failed on this request. Its log has the details."
