"""The form that holds a report or an addition to one, read so that a refusal can give its text back."""

import json
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser

from app.access.callers import digest
from app.api import bodies, guards
from app.domain.errors import RefusedInput
from app.intake.limits import MAX_FILE_BYTES, file_too_large
from app.store.records import Submission
from app.web.visitors import PROOF_FIELD

MAX_FILES = 10
_NONCE_FIELD = "nonce"
_READ_BYTES = 500_000_000
_AXIS = re.compile(r"\s*([^\s:=]+)[\s:=]*(.*)")


@dataclass(frozen=True)
class Paste:
    """`cut` when some of the form was too long to keep."""

    form: FormData
    cut: bool = False

    @property
    def kept(self) -> dict[str, object]:
        """What a template needs to show the form again."""
        entered = {name: value for name, value in self.form.items() if isinstance(value, str)}
        return {"entered": entered, "file_names": self.file_names}

    @property
    def file_names(self) -> list[str]:
        return [each.filename for _, each in self.form.multi_items() if isinstance(each, UploadFile) and each.filename]

    def idempotency_key(self, submission: Submission) -> str | None:
        """The same for both requests of a double click. Only this browser knows the form's nonce."""
        nonce = self.form.get(_NONCE_FIELD)
        return digest(repr((nonce, submission))) if isinstance(nonce, str) and nonce else None

    def submission(self) -> Submission:
        if self.cut:
            raise file_too_large()
        if len(self.file_names) > MAX_FILES:
            raise RefusedInput(f"There are over {MAX_FILES} files. Send the script, the log and the requirements.")
        fields = [
            (name, _matrix_as_json(value) if name == "matrix" and isinstance(value, str) else value)
            for name, value in self.form.multi_items()
            if name not in (PROOF_FIELD, _NONCE_FIELD)
        ]
        return bodies.from_form(FormData(fields))


class _ThriftyParser(MultiPartParser):
    """Reads to the end, as fields may follow a huge file, but keeps a bounded amount of files and of text."""

    def __init__(self, request: Request) -> None:
        super().__init__(request.headers, request.stream(), max_part_size=guards.MAX_SUBMISSION_BYTES)
        self.cut = False
        self._room = {"files": MAX_FILE_BYTES, "text": guards.MAX_SUBMISSION_BYTES}

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        kind = "text" if self._current_part.file is None else "files"
        kept = min(end - start, self._room[kind])
        self._room[kind] -= kept
        self.cut |= kept < end - start
        if kept:
            super().on_part_data(data, start, start + kept)


async def _read_paste(request: Request) -> AsyncIterator[Paste]:
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        guards.allow_body(request.scope, _READ_BYTES)
        parser = _ThriftyParser(request)
        try:
            paste = Paste(await parser.parse(), parser.cut)
        except MultiPartException as error:
            raise HTTPException(400, error.message) from None
    else:
        paste = Paste(await bodies.read_form(request))
    try:
        yield paste
    finally:
        await paste.form.close()


def _matrix_as_json(text: str) -> str:
    """From lines such as `pandas: 1.5.3, 2.0.0`."""
    axes: dict[str, list[str]] = {}
    for line in filter(str.strip, text.splitlines()):
        axis = _AXIS.fullmatch(line)
        if axis is None:
            raise RefusedInput(f"The matrix line {line[:40]!r} names no package. Write `pandas: 1.5.3, 2.0.0`.")
        axes.setdefault(axis[1], []).extend(axis[2].replace(",", " ").split())
    return json.dumps(axes) if axes else ""


Pasted = Annotated[Paste, Depends(_read_paste)]
