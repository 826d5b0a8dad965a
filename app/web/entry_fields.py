"""A known issue as the editor's fields, and back. A field is named by its path, such as `fixes.0.summary`."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import tomli_w
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from app.api.problems import describe_invalid
from app.catalog import KnownIssue
from app.catalog.known_issue import DeclaredFix
from app.domain.errors import RefusedInput
from app.web.mistakes import label_of

NO_PACKAGES = "(none)"
"""Stands for a fixed side with no requirements, as an empty field keeps those of the failing side."""

_TEXTS = ("id", "title", "package", "cause", "affected", "raised_in", "unproven")
_LISTS = ("types", "frames", "refines", "links")
_PASTES = ("examples", "look_alikes")
_MAX_ROWS = 100
# How to write a value that pydantic checks against a regular expression, by its field's name.
_FORMS = {
    ("id", "package", "refines"): "Use only lower-case letters, digits and hyphens, as in `pandas-append-removed`",
    ("python", "fixed_python"): "Write a minor version, such as 3.11",
    ("links",): "Write an address that starts with `https://` and has no spaces or brackets",
    ("frames", "raised_in"): "Write a path and perhaps a function, as in `pandas/core/frame.py:append`",
}
_WHOLE_ENTRY = {
    "give either a proof": "Fill in either the proof or why there is none, but not both",
    "`needs_frames` needs": "If the message alone is not enough, name a frame that it passes through or is raised in",
    "give fixed_script": "Say what differs on the passing side: its script, its packages or its Python",
}


def fields_of(issue: KnownIssue) -> dict[str, str]:
    fields = {name: _text(getattr(issue, name)) for name in (*_TEXTS, *_LISTS, "patterns", "needs_frames")}
    for name in _PASTES:
        fields |= {f"{name}.{number}": paste for number, paste in enumerate(getattr(issue, name))}
    for number, fix in enumerate(issue.fixes):
        fields |= {
            f"fixes.{number}.{name}": _text(getattr(fix, name))
            for name in ("summary", "requirements", "python", "recipes")
        }
        fields[f"fixes.{number}.rewrites"] = _rewrites_text(fix)
    if issue.proof:
        fields |= {f"proof.{name}": _text(value) for name, value in issue.proof}
        if issue.proof.fixed_requirements == ():
            fields["proof.fixed_requirements"] = NO_PACKAGES
    return {name: value for name, value in fields.items() if value}


def tidied(form: Mapping[str, object]) -> dict[str, str]:
    """The fields that were filled in, with rows numbered from 0 and without gaps, as an error will name them."""
    filled = {
        name: value.replace("\r\n", "\n") for name, value in form.items() if isinstance(value, str) and value.strip()
    }
    fields: dict[str, str] = {}
    rows: dict[str, dict[str, int]] = {}
    for name, value in filled.items():
        if row := re.fullmatch(r"(\w+)\.(\d+)(.*)", name):
            numbers = rows.setdefault(row[1], {})
            name = f"{row[1]}.{numbers.setdefault(row[2], len(numbers))}{row[3]}"
        fields[name] = value
    return fields


def differences(saved: KnownIssue, typed: Mapping[str, str]) -> dict[str, str]:
    """What the saved entry has in each field where something else is typed."""
    theirs, ours = fields_of(saved), fields_of(issue_of(typed))
    return {name: theirs.get(name, "") for name in {**theirs, **ours} if theirs.get(name) != ours.get(name)}


def row_count(fields: Mapping[str, str], name: str) -> int:
    return min(_MAX_ROWS, len({key.split(".")[1] for key in fields if key.startswith(f"{name}.")}))


def patterns_in(fields: Mapping[str, str]) -> list[str]:
    """Spaces at a pattern's ends are part of it."""
    return [line for line in fields.get("patterns", "").split("\n") if line.strip()]


def issue_of(fields: Mapping[str, str]) -> KnownIssue:
    entry: dict[str, Any] = {name: fields[name].strip() for name in _TEXTS if name in fields}
    entry |= {name: _lines(fields.get(name, "")) for name in _LISTS}
    entry |= {name: [fields.get(f"{name}.{n}") for n in range(row_count(fields, name))] for name in _PASTES}
    entry |= {
        "patterns": patterns_in(fields),
        "needs_frames": "needs_frames" in fields,
        "fixes": [_table(fields, f"fixes.{number}.") for number in range(row_count(fields, "fixes"))],
        "proof": _table(fields, "proof.") or None,
    }
    try:
        return KnownIssue.model_validate(entry)
    except ValidationError as error:
        raise RefusedInput(_described(error)) from None


def _described(error: ValidationError) -> str:
    """Empty fields are named together. Pydantic also calls a list too short when its only row is not valid."""
    faults = [fault for fault in error.errors() if not (fault["type"] == "too_short" and fault["input"])]
    empty = [fault for fault in faults if fault["type"] in ("missing", "too_short")]
    names = "; ".join(label_of(".".join(map(str, fault["loc"]))) for fault in empty)
    wrong = " ".join(_sentence(fault) for fault in faults[:10] if fault not in empty)
    return f"{wrong} Fill in {names}.".strip() if empty else wrong


def _sentence(fault: ErrorDetails) -> str:
    ways_out = [words for start, words in _WHOLE_ENTRY.items() if start in fault["msg"]]
    if fault["type"] == "string_pattern_mismatch":
        ways_out += [words for names, words in _FORMS.items() if set(names) & set(fault["loc"])]
    return describe_invalid([{**fault, "msg": next(iter(ways_out), fault["msg"])}]).removeprefix("body: ")


def _table(fields: Mapping[str, str], prefix: str) -> dict[str, object]:
    return {name.removeprefix(prefix): _value(name, text) for name, text in fields.items() if name.startswith(prefix)}


def _value(name: str, text: str) -> object:
    if name.endswith(("requirements", "recipes")):
        return [line for line in _lines(text) if line != NO_PACKAGES]
    if name.endswith("rewrites"):
        try:
            rewrites = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise RefusedInput(f"{name}: It is not valid TOML. {error}.") from None
        if rewrites.keys() != {"rewrites"}:
            raise RefusedInput(f"{name}: Begin each rewrite with the line `[[rewrites]]`.")
        return rewrites["rewrites"]
    return text if name.endswith("script") else text.strip()


def _rewrites_text(fix: DeclaredFix) -> str:
    tables = (
        {"kind": each.kind} | {k: v for k, v in asdict(each).items() if v not in (None, ())} for each in fix.rewrites
    )
    return "\n".join(f"[[rewrites]]\n{tomli_w.dumps(table)}" for table in tables)


def _text(value: object) -> str:
    return "\n".join(value) if isinstance(value, tuple) else str(value or "")


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]
