"""Patterns that come from data, and the texts that their named groups fill in.

They run on RE2, in linear time, because both a maintainer's pattern and a reporter's message are outside input.
"""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Annotated, Any

import re2
from pydantic import AfterValidator

_BLANK = re.compile(r"\$\{(\w+)(?:\|([^{}]*))?\}")

_SPAN_OF_A_BLANK = re.compile(rf"`{_BLANK.pattern}`")
# A fallback is either a name that could stand there, such as `fit`, or words that speak of it.
_WORDS = re.compile(r"[A-Za-z][\w']*(?: [\w']+)+|it|that|this|one|another|here|given|value|matching|integers")


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        raise ValueError(f"{pattern!r} is not an RE2 pattern: {error}") from None


def checked_pattern(pattern: str) -> str:
    if _compiled(pattern).search(""):
        raise ValueError(f"{pattern!r} matches every message")
    return pattern


Pattern = Annotated[str, AfterValidator(checked_pattern)]


def group_names(pattern: str) -> frozenset[str]:
    return frozenset(_compiled(pattern).groupindex)


def search(pattern: str, text: str) -> dict[str, str] | None:
    """Return the named groups that took part in the first match, or None if there is no match."""
    found = _compiled(pattern).search(text)
    return None if found is None else _groups(found)


def matched_text(pattern: str, text: str) -> str:
    """Return the part of the text that the pattern matches first, which is empty if there is none."""
    found = _compiled(pattern).search(text)
    return "" if found is None else str(found[0])


def substitute(pattern: str, text: str, replacement: Callable[[Mapping[str, str]], str]) -> str:
    return str(_compiled(pattern).sub(lambda found: replacement(_groups(found)), text))


def blanks_in(text: str) -> list[tuple[str, str | None]]:
    """Return the name and the fallback of each `${name|fallback}`."""
    return [(blank[1], blank[2]) for blank in _BLANK.finditer(text)]


def fill(text: str, values: Mapping[str, str]) -> str:
    """Fill each `${name|fallback}`. Values are never searched for further blanks. Words lose their code span."""

    def outside_its_span(span: re.Match[str]) -> str:
        return span[2] if not values.get(span[1]) and _WORDS.fullmatch(span[2] or "") else span[0]

    text = _SPAN_OF_A_BLANK.sub(outside_its_span, text)
    return _BLANK.sub(lambda blank: values.get(blank[1]) or blank[2] or "", text)


def _groups(found: Any) -> dict[str, str]:
    return {name: value for name, value in found.groupdict().items() if value}
