"""What callers send."""

from collections.abc import Sequence
from datetime import date

from pydantic import Base64Bytes, BaseModel, ConfigDict, Field

from app import intake
from app.domain.case import MAX_MATRIX_CELLS
from app.intake.limits import MAX_FILES
from app.store import records


class File(BaseModel):
    """A file of the report, with its `text` or its bytes."""

    model_config = ConfigDict(extra="forbid")

    name: str = Field(examples=["data/rows.csv"])
    text: str = ""
    base64: Base64Bytes | None = None

    @property
    def content(self) -> bytes:
        return self.text.encode(errors="replace") if self.base64 is None else self.base64


class Submission(BaseModel):
    """A new report needs one of `text`, `script`, `traceback` and `files`. A follow-up needs any one field."""

    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={
            "examples": [{"script": "import numpy as np\nprint(np.float_(1))\n", "requirements": ["numpy==2.0.2"]}]
        },
    )

    text: str | None = Field(None, description="A whole post: prose, code, traceback and versions in any order")
    script: str | None = None
    traceback: str | None = None
    requirements: list[str] | None = Field(None, description="Names with versions; no URLs, paths or options")
    python: str | None = Field(None, examples=["3.11"])
    reported_at: date | None = Field(None, description="Unpinned packages are resolved as of this day. Default: today")
    matrix: dict[str, list[str]] | None = Field(
        None, description=f"Versions of `python` and of packages to try, in up to {MAX_MATRIX_CELLS} combinations"
    )
    run: bool | None = Field(None, description="False only reads and matches. Default: true")
    project: str | None = Field(None, description="The distribution that the report is about", examples=["sympy"])
    expected: str | None = Field(None, description="What the script should print")
    actual: str | None = Field(None, description="What the script prints instead")
    files: list[File] | None = Field(None, max_length=MAX_FILES, description="Scripts, modules, data or a zip of them")
    command: str | None = Field(
        None, max_length=2000, description="How to start them", examples=["python train.py -n 2"]
    )
    candidates: list[str] | None = Field(
        None, description="Branches, commits, pull requests (`#123`) or patches to try. Needs a key"
    )

    def as_record(self, uploads: Sequence[tuple[str, bytes]] = ()) -> records.Submission:
        """Raises `RefusedInput` for a file that cannot be taken."""
        beside = "\n".join(filter(None, (self.text, self.script, self.command and f"$ {self.command}")))
        parts = intake.parts_of([*((file.name, file.content) for file in self.files or ()), *uploads], beside)
        return records.Submission(
            text="\n\n".join(filter(None, (self.text, parts.text))),
            files=parts.files,
            notes=parts.notes,
            command=self.command or "",
            script=self.script or "",
            traceback=self.traceback or "",
            requirements=tuple(self.requirements or ()),
            python=self.python,
            reported_at=self.reported_at,
            matrix={name: tuple(versions) for name, versions in (self.matrix or {}).items()},
            run=self.run,
            project=self.project or None,
            expected=self.expected or "",
            actual=self.actual or "",
            candidates=tuple(self.candidates or ()),
        )


class NewFeedback(BaseModel):
    model_config = ConfigDict(extra="forbid")

    helped: bool
    fix: int | None = Field(None, description="A position in the report's `fixes`, from 0; null for the whole answer")
    comment: str = Field("", max_length=2000)
