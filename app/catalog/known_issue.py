"""The schema of a known issue. `docs/catalog.md` explains each field."""

import datetime
import hashlib
from typing import Annotated, Self

from packaging.specifiers import SpecifierSet
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from app.catalog.patterns import Pattern, blanks_in, group_names
from app.catalog.recipes import RecipeName
from app.catalog.rewrite_checks import checked
from app.domain.requirement import parse_requirement
from app.domain.rewrite import Rewrite

CALLER = "caller"
"""The blank that stands for the library which called into the entry's package."""

MAX_TEXT_LENGTH = 20_000


def _one_paragraph(text: str) -> str:
    return " ".join(text.split())


def _specifier(text: str) -> str:
    SpecifierSet(text)
    return text


Slug = Annotated[str, StringConstraints(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$", max_length=80)]
Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), AfterValidator(_one_paragraph)]
PythonVersion = Annotated[str, StringConstraints(pattern=r"^3\.\d+$")]
RequirementText = Annotated[str, AfterValidator(lambda text: str(parse_requirement(text)))]
Link = Annotated[str, StringConstraints(pattern=r"^https://[^\s<>()]+$")]
FramePattern = Annotated[str, StringConstraints(pattern=r"^[\w./-]+(:\w+)?(\|[\w./-]+(:\w+)?)*$")]


class _Strict(BaseModel):
    # A limit also makes pydantic refuse lone surrogates, which can be neither stored nor sent.
    model_config = ConfigDict(frozen=True, extra="forbid", str_max_length=MAX_TEXT_LENGTH)


class DeclaredFix(_Strict):
    summary: Prose
    requirements: tuple[RequirementText, ...] = ()
    python: PythonVersion | None = None
    rewrites: tuple[Annotated[Rewrite, Field(discriminator="kind"), AfterValidator(checked)], ...] = ()
    recipes: tuple[RecipeName, ...] = ()


class Proof(_Strict):
    """A script that fails in this way, and a side that passes. What the fixed side leaves out stays the same."""

    python: PythonVersion
    requirements: tuple[RequirementText, ...] = ()
    date: datetime.date | None = None
    script: str
    fixed_script: str | None = None
    fixed_requirements: tuple[RequirementText, ...] | None = None
    fixed_python: PythonVersion | None = None

    @model_validator(mode="after")
    def _sides_differ(self) -> Self:
        if self.fixed_script is None and self.fixed_requirements is None and self.fixed_python is None:
            raise ValueError("give fixed_script, fixed_requirements or fixed_python")
        return self


class KnownIssue(_Strict):
    id: Slug
    title: Prose
    package: Slug
    cause: Prose
    types: tuple[str, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    frames: tuple[FramePattern, ...] = ()
    raised_in: FramePattern | None = None
    needs_frames: bool = False
    affected: Annotated[str, AfterValidator(_specifier)] = ""
    refines: tuple[Slug, ...] = ()
    examples: Annotated[tuple[str, ...], Field(min_length=1)]
    look_alikes: tuple[str, ...] = ()
    fixes: Annotated[tuple[DeclaredFix, ...], Field(min_length=1)]
    links: tuple[Link, ...] = ()
    proof: Proof | None = None
    unproven: Prose | None = None

    @property
    def edition(self) -> str:
        """A digest of all that it says, by which an editor learns that it has changed."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]

    @property
    def is_a_mistake(self) -> bool:
        """Whether it is mended in the script, whatever the releases."""
        proof = self.proof
        adapts = self.affected or any(fix.requirements or fix.python or fix.rewrites for fix in self.fixes)
        return bool(proof and proof.fixed_requirements is None and proof.fixed_python is None and not adapts)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.proof is None) == (self.unproven is None):
            raise ValueError("give either a proof or, as `unproven`, the reason why there is none")
        if self.needs_frames and not (self.frames or self.raised_in):
            raise ValueError("`needs_frames` needs `frames` or `raised_in`")
        groups = {CALLER}.union(*map(group_names, self.patterns))
        summaries = {f"fixes.{number}.summary": fix.summary for number, fix in enumerate(self.fixes)}
        for field, text in {"cause": self.cause, **summaries}.items():
            for name, fallback in blanks_in(text):
                if name not in groups:
                    raise ValueError(f"{field}: no pattern has a group named {name!r}")
                if fallback is None:
                    raise ValueError(f"{field}: ${{{name}}} needs a fallback, as in ${{{name}|some words}}")
        return self
