"""How much of a message a known issue accounts for, word by word and whatever the order."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from app.catalog import KnownIssue
from app.catalog.patterns import fill
from app.matching.agreement import words_of
from app.matching.features import Coverage
from app.matching.overlap import phrasing_of

_STEM = 6
_LEAD = 300
# An entry is also tried alone, and its words must then weigh what the scorer was trained on.
_FEWEST_ENTRIES = 500


def stems_of(text: str) -> frozenset[str]:
    """Names count by their parts, so that `in_features` meets "input features"."""
    spaced = re.sub(r"([a-z])([A-Z])", r"\1 \2", text).lower()
    return frozenset(word[:_STEM] for word in re.findall(r"[a-z]{2,}|\d+d", spaced))


def stems_in(message: str) -> frozenset[str]:
    """Only the start of a long message says what the failure is."""
    return stems_of(message[:_LEAD])


def told_by(issue: KnownIssue) -> tuple[frozenset[str], frozenset[str]]:
    """The stems of its title and cause, and those with the stems of its fixes."""
    cause = stems_of(fill(f"{issue.title}. {issue.cause}", {}))
    return cause, cause.union(*(stems_of(fill(fix.summary, {})) for fix in issue.fixes))


def _words_of(issue: KnownIssue) -> set[str]:
    """All that its prose and its rewrites spell out."""
    texts = [issue.title, issue.cause, *(f"{fix.summary} {fix.rewrites}" for fix in issue.fixes)]
    return set(words_of(" ".join(texts).lower()))


class Vocabulary:
    """A stem weighs more, the fewer entries have it."""

    def __init__(self, entries: Sequence[Iterable[str]]) -> None:
        self._entries = max(len(entries), _FEWEST_ENTRIES)
        self._counts = Counter(stem for stems in entries for stem in stems)

    def coverage(self, message: str, issue: KnownIssue, closest: str, examples: Sequence[str]) -> Coverage:
        """`examples` are the messages of the entry's examples, and `closest` is one of them."""
        stems, (cause, text) = stems_in(message), told_by(issue)
        shown: frozenset[str] = frozenset().union(*map(stems_in, examples))
        whole = self._weight(stems) or 1.0
        ours, theirs = phrasing_of(message), phrasing_of(closest)
        spelled = _words_of(issue).union(*(phrasing_of(each).vocabulary for each in examples))
        spelled |= {part for word in spelled for part in word.split(".")}
        new = {word for word in (*ours.words, *ours.names) if word not in theirs.vocabulary}
        strange = {word for word in new if word not in spelled and not spelled.issuperset(word.split("."))}
        return Coverage(
            in_examples=self._weight(stems & shown) / whole,
            in_cause=self._weight(stems & cause) / whole,
            in_prose=self._weight(stems & text) / whole,
            anywhere=self._weight(stems & (shown | text)) / whole,
            known=self._weight(stems & (shown | cause)),
            unknown=self._weight(stems - shown - text),
            new_names=len((new - strange) & ours.names),
            new_words=len(new - strange - ours.names),
            strange_names=len(strange & ours.names),
            strange_words=len(strange - ours.names),
        )

    def _weight(self, stems: frozenset[str]) -> float:
        return math.fsum(math.log((2 + self._entries) / (1 + self._counts[stem])) for stem in stems)
