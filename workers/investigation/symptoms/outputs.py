"""Compares printed values: those of two runs, and a run's with what a post quotes. Pure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

from workers.investigation.symptoms.tokens import (
    CONSTANTS,
    ELLIPSIS,
    TOKEN,
    Level,
    Tokens,
    is_number,
    lines_of,
    split,
    tokens_of,
)

ANY = "\ue000"
"""Stands for a token that differs between two runs in one environment."""

_ALIKE = 0.6
_MAX_LABEL_TOKENS = 16


@dataclass(frozen=True)
class Fit:
    """Where a quotation is found: in the outputs `first` to `last`. It is `whole` if it leaves none of them out."""

    level: Level
    whole: bool
    length: int
    first: int
    last: int

    @property
    def strength(self) -> tuple[bool, bool, int, int]:
        return self.level > Level.LOOSE, self.whole, self.level, self.length

    @property
    def places(self) -> range:
        return range(self.first, self.last + 1)


def same(first: str, second: str, level: Level = Level.VALUE) -> bool:
    one, other = tokens_of(first, level), tokens_of(second, level)
    if _agree(one, other):
        return True
    if ANY not in one + other:
        return False
    # How many numbers fit around the ellipsis of a row that is cut to a width depends on their digits.
    ours, theirs = ([tuple(row) for _, row in groupby(tokens, _is_in_a_row)] for tokens in (one, other))
    return len(ours) == len(theirs) and all(
        _agree(a, b) or (ANY in a and ELLIPSIS in b) or (ANY in b and ELLIPSIS in a)
        for a, b in zip(ours, theirs, strict=True)
    )


def _agree(one: Tokens, other: Tokens) -> bool:
    return len(one) == len(other) and all(a == b or ANY in (a, b) for a, b in zip(one, other, strict=True))


def _is_in_a_row(token: str) -> bool:
    return token in (ANY, ELLIPSIS) or bool(is_number(token))


def steady_part(first: str, second: str) -> str | None:
    """What two runs in one environment agree on, with `ANY` for the rest. None if that is not most of it."""
    if same(first, second):
        return first
    one, other = TOKEN.findall(first), TOKEN.findall(second)
    if len(one) != len(other):
        return None
    merged = [a if a == b or a.isspace() else ANY for a, b in zip(one, other, strict=True)]
    steady = sum(bool(re.search(r"\w", token)) for token in merged)
    return "".join(merged) if steady > merged.count(ANY) else None


def fits_of(quoted: str, outputs: Sequence[str]) -> Iterator[Fit]:
    """Each place where consecutive outputs show the quotation: as whole lines, or after a label such as `mean:`."""
    for level in Level:
        wanted = tokens_of(quoted, level)
        if not set(wanted) - {ELLIPSIS, "\n"}:
            continue
        stream = _Stream(outputs, level)
        for start in stream.starts:
            for end in stream.ends_of(wanted, start):
                first, last = stream.owners[start], stream.owners[end - 1]
                whole = start in stream.edges and end in stream.edges
                yield Fit(level, whole, len(wanted), first, last)


def comparable(quoted: str, output: str) -> bool:
    """Whether both have the same form, so that a difference between them is one of value and not of spelling."""
    one, other = (list(map(_form, tokens_of(text, Level.LOOSE))) for text in (quoted, output))
    if len(one) == 1 and len(other) > 1 and _is_label(other[:-1]):
        other = other[-1:]
    if not one or not other or ELLIPSIS in one:
        return False
    one, other = ([token for token, _ in groupby(tokens)] for tokens in (one, other))
    return SequenceMatcher(None, one, other).ratio() >= _ALIKE and one[0] == other[0]


class _Stream:
    """Outputs as one row of tokens. `owners` has each token's output, and `edges` are where outputs begin and end."""

    def __init__(self, outputs: Sequence[str], level: Level) -> None:
        self._level = level
        self._tokens: list[str] = []
        self._line_ends: list[int] = []
        self.owners: list[int] = []
        self.starts: list[int] = []
        self.edges = {0}
        for owner, output in enumerate(outputs):
            for line in lines_of(output, level):
                begun = len(self._tokens)
                self.starts += [
                    begun + at for at in range(min(len(line), _MAX_LABEL_TOKENS)) if not at or _is_label(line[:at])
                ]
                self._tokens += line
                self._line_ends.append(len(self._tokens))
                self.owners += [owner] * len(line)
            self.edges.add(len(self._tokens))

    def ends_of(self, wanted: Tokens, start: int) -> Iterator[int]:
        """Where a match from `start` can end. An ellipsis in `wanted` stands for any tokens."""
        head, *rest = split(wanted, ELLIPSIS)
        if not self._has(head, start) or (not head and start not in self.edges):
            return
        position = start + len(head)
        if not rest:
            yield from {position}.intersection(self._line_ends)
            return
        for part in rest[:-1]:
            found = next((at for at in range(position, len(self._tokens)) if self._has(part, at)), None)
            if found is None:
                return
            position = found + len(part)
        tail = rest[-1]
        yield from [end for end in self._line_ends if end - len(tail) >= position and self._has(tail, end - len(tail))][
            :1
        ]

    def _has(self, part: Tokens, at: int) -> bool:
        if at + len(part) > len(self._tokens):
            return False
        return all(self._agree(token, self._tokens[at + offset]) for offset, token in enumerate(part))

    def _agree(self, quoted: str, shown: str) -> bool:
        if shown in (quoted, ANY):
            return True
        if self._level is not Level.LOOSE or not (is_number(quoted) and is_number(shown)):
            return False
        # People round or cut decimals, but an integer or a single decimal is meant as it stands.
        decimals = 0 if "e" in quoted else len(quoted.partition(".")[2])
        gap = abs(float(quoted) - float(shown))
        return gap < 10.0**-decimals if decimals > 1 else "." in quoted + shown and gap == 0


def _is_label(tokens: Sequence[str]) -> bool:
    words = [token for token in tokens if not token.isspace()]
    return bool(words) and (words[-1] in (":", "=", ">") or all(word.isalpha() for word in words))


def _form(token: str) -> str:
    return "0" if is_number(token) else "constant" if CONSTANTS.fullmatch(token) else token
