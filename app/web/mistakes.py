"""A refusal in the words of the pages, which call fields by their labels and know no statuses."""

import re

from fastapi.exceptions import RequestValidationError

from app.api.problems import in_plain_words

_TITLES = {
    401: "That needs a key or a token",
    403: "That was not allowed",
    404: "This is not here",
    405: "This address is for a form",
    409: "That does not fit how things stand now",
    413: "That is too large",
    429: "That was too quick",
    500: "The service failed",
    503: "The service is not available just now",
}
_LABELS = {
    "id": "Id",
    "title": "Title",
    "package": "Package",
    "cause": "Cause",
    "links": "Links",
    "patterns": "Patterns",
    "pattern": "Patterns",
    "types": "Exception types",
    "affected": "Affected releases",
    "examples": "Example",
    "look_alikes": "Look-alike",
    "frames": "Passes through",
    "refines": "Refines",
    "raised_in": "Raised in",
    "fixes": "Fix",
    "summary": "What to do",
    "requirements": "Requirements",
    "python": "Python",
    "rewrites": "Rewrites",
    "recipes": "Recipes",
    "proof": "Proof",
    "script": "The script that fails",
    "fixed_script": "The script that passes",
    "fixed_requirements": "Passes with these",
    "fixed_python": "Passes on Python",
    "date": "Resolve as of",
    "unproven": "Why there is no proof",
    "reported_at": "The day it failed",
    "command": "The command that starts it",
    "matrix": "The combinations to try",
    "comment": "Comment",
    "q": "Search",
}
# A refusal begins each of its sentences about a field with that field's path, as in `fixes.0.summary: `.
_PATH = re.compile(rf"(?:^|(?<=\. ))(?:{'|'.join(_LABELS)})(?:\.\w+)*(?=: )")


def title_of(status: int) -> str:
    return _TITLES.get(status, "That could not be done")


def label_of(path: str) -> str:
    """`fixes.0.summary` is `Fix 1, What to do`."""
    parts = (f" {int(part) + 1}" if part.isdecimal() else f", {_LABELS.get(part, part)}" for part in path.split("."))
    return "".join(parts).removeprefix(", ")


def with_labels(refusal: str) -> str:
    return _PATH.sub(lambda path: label_of(path[0]), refusal)


def described(error: RequestValidationError) -> str:
    """For a value in an address or a form that no route takes."""
    sentences: dict[str, str] = {}
    for fault in error.errors():
        # A value that may be of several types has a fault for each.
        name = str(fault["loc"][:2][-1])
        sentences.setdefault(name, f"{_LABELS.get(name, f'`{name}`')}: {in_plain_words(fault)}")
    return " ".join(sentences.values())
