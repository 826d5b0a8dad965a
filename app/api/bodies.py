"""A submission from a request's body: JSON, a form with uploads, or the report itself."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException

from app import intake
from app.api.guards import MAX_SUBMISSION_BYTES, allow_body
from app.api.problems import describe_invalid
from app.api.schemas import requests
from app.domain.errors import RefusedInput
from app.intake.limits import check_report_size, file_too_large, has_too_many_items
from app.store.records import Submission

_MAX_FILES = 10
_MAX_FIELDS = 100
_FIELDS = requests.Submission.model_fields
_ENCODED_FORM = re.compile(rf"(?:{'|'.join(_FIELDS)})=[\w%+.*~&=-]*", re.ASCII)
_COMMENT = re.compile(r"(?:^|\s)#.*")
_FILE = {"type": "string", "format": "binary"}
_FORM_SCHEMA = {
    "type": "object",
    "properties": {
        "file": {
            "type": "array",
            "items": _FILE,
            "description": "Scripts, notebooks, logs, requirements, data or a zip",
        },
        **{name: {"type": "string"} for name in _FIELDS if name != "files"},
        "requirements": {"type": "string", "description": "One on each line"},
        "matrix": {"type": "string", "description": "As JSON"},
    },
}


def _json_schema() -> dict[str, Any]:
    """With the files' schema in place, as a reference would be read against the whole document."""
    schema = requests.Submission.model_json_schema()
    schema["properties"]["files"]["anyOf"][0]["items"] = schema.pop("$defs")["File"]
    return schema


OPENAPI: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {"schema": _json_schema()},
            "text/plain": {"schema": {"type": "string", "description": "A whole post, script or log"}},
            "multipart/form-data": {"schema": _FORM_SCHEMA},
        },
    }
}


async def read_submission(request: Request) -> Submission:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type == "multipart/form-data":
        return await run_in_threadpool(from_form, await read_form(request))
    allow_body(request.scope, MAX_SUBMISSION_BYTES)
    return await run_in_threadpool(_from_body, await request.body(), media_type)


async def read_form(request: Request) -> FormData:
    """`from_form` closes its files."""
    allow_body(request.scope, MAX_SUBMISSION_BYTES)
    return await request.form(max_files=_MAX_FILES, max_fields=_MAX_FIELDS, max_part_size=MAX_SUBMISSION_BYTES)


def from_form(form: FormData) -> Submission:
    """Any field may be sent as a file. A file under a name of its own is one of the report's files."""
    values: dict[str, list[str]] = {}
    notes: list[str] = []
    uploads: list[tuple[str, bytes]] = []
    for name, value in form.multi_items():
        if isinstance(value, UploadFile):
            with value.file as file:
                data = file.read()
            # A browser sends the file input even when no file was chosen.
            if not data and not value.filename:
                continue
            if name not in _FIELDS or name in ("text", "files"):
                uploads.append((re.split(r"^[A-Za-z]:.*\\|^/.*/", value.filename or name)[-1], data))
                continue
            uploaded = _text_of_field(data, value.filename or name)
            value = uploaded.content
            notes += uploaded.notes
        if value.strip():
            values.setdefault(name, []).append(value)
    fields: dict[str, object] = {name: "\n\n".join(each) for name, each in values.items()}
    if "requirements" in values:
        check_report_size(sum(map(len, values["requirements"])))
        lines = (_COMMENT.sub("", line).strip() for each in values["requirements"] for line in each.splitlines())
        fields["requirements"] = [line for line in lines if line]
    if "candidates" in values:
        fields["candidates"] = values["candidates"]
    if "matrix" in values:
        fields["matrix"] = _parsed(values["matrix"][-1])
    submission = _validated(fields, uploads)
    return replace(submission, notes=(*notes, *submission.notes))


def _text_of_field(data: bytes, name: str) -> intake.Text:
    try:
        return intake.text_of_file(data)
    except RefusedInput as refusal:
        raise type(refusal)(f"{name[:80]}: {refusal}") from None


def _from_body(body: bytes, media_type: str) -> Submission:
    """curl labels whatever it sends as a form, so for that type the body itself has to say what it is."""
    is_json = media_type == "application/json" or media_type.endswith("+json")
    unlabelled = media_type in ("", "application/x-www-form-urlencoded")
    if unlabelled and body.count(b"&") < _MAX_FIELDS and _ENCODED_FORM.fullmatch(text := body.decode("latin-1")):
        return from_form(FormData([*parse_qsl(text)]))
    if body.strip() and (is_json or unlabelled):
        document = _parsed(body)
        keys = set(document) if isinstance(document, dict) else set()
        if is_json and isinstance(document, bytes):
            raise HTTPException(400, "The body is not valid JSON. To send a post as it is, use text/plain.")
        if "cells" not in keys and (is_json or keys & set(_FIELDS)):
            return _validated(document)
    if media_type == "application/zip":
        return _validated({}, [("report.zip", body)])
    post = intake.text_of_file(body)
    return Submission(text=post.content, notes=post.notes)


def _parsed(text: str | bytes) -> object:
    """The JSON value, or the text as it is."""
    source = text if isinstance(text, str) else text.decode("latin-1")
    if has_too_many_items(source):
        raise file_too_large()
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _validated(fields: object, uploads: Sequence[tuple[str, bytes]] = ()) -> Submission:
    try:
        return requests.Submission.model_validate(fields).as_record(uploads)
    except ValidationError as error:
        raise RefusedInput(describe_invalid(error.errors())) from None
