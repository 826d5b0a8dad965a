"""Guesses a boundary from the wheels' own source: where a missing name went, or a message came."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet

from app.domain.environment import Lock
from app.domain.failure import Failure
from workers.investigation.bisect.guesses import Guess
from workers.investigation.bisect.search import Point, Search
from workers.investigation.bisect.variations import Variations
from workers.investigation.reproduce.probes import Probe, Sought, probe_for
from workers.investigation.symptoms.symptom import Presence

_WORDS_IN_A_PHRASE = 4
_MAX_PHRASES = 12


@dataclass(frozen=True)
class Clue:
    """Regular expressions for some `files` of a wheel, and for `signs` in them.

    A release with a sign `is_good` when that is a missing name, and bad when it is a piece of the message.
    """

    files: str
    signs: tuple[str, ...]
    is_good: bool


def clue_in(failure: Failure | None) -> Clue | None:
    if failure and (probe := probe_for(failure)):
        return _of_a_name(probe)
    if not failure or not failure.library_frames:
        return None
    words = failure.message.partition("\n")[0].split()
    phrases = (words[start : start + _WORDS_IN_A_PHRASE] for start in range(len(words) - _WORDS_IN_A_PHRASE + 1))
    signs = tuple(re.escape(" ".join(phrase)) for phrase in phrases)[:_MAX_PHRASES]
    return Clue(re.escape(failure.library_frames[-1].file), signs, is_good=False) if signs else None


def _of_a_name(probe: Probe) -> Clue:
    def module(name: str) -> str:
        return name.replace(".", "/") + r"(?:/__init__)?\.py"

    if probe.sought is Sought.MODULE:
        return Clue(module(probe.name), ("",), is_good=True)
    if probe.sought is Sought.KEYWORD and probe.owner.islower() and "." not in probe.owner:
        # A function may be in any file, so only a small wheel is sure to show it.
        sign = rf"def {probe.owner}\((?:(?!\):|\) ->)[\s\S]){{0,2000}}?\b{probe.name}\b"
        return Clue(r"(?!.*tests?/).*\.py", (sign,), is_good=True)
    if not probe.owner:
        return Clue(module(probe.module), (rf"(?m)^[^#\n]*\b{probe.name}\b",), is_good=True)
    # A class tends to live in a file that is named after it, or after its last word.
    stems = {probe.importable.lower(), re.findall(r"[A-Z]?[a-z]+|\w+", probe.importable)[-1].lower()}
    sign = (
        rf"def {probe.name}\(|\b{probe.name} = " if probe.sought is Sought.CLASS_ATTRIBUTE else rf"\b{probe.name}[:=]"
    )
    return Clue(rf"(?!.*tests?/).*/_?(?:{'|'.join(sorted(stems))})s?\.py", (sign,), is_good=True)


def guess_from_source(
    variations: Variations, clue: Clue, subject: str, line: Sequence[Point], lock: Lock
) -> Guess | None:
    """Search releases that lead away from a bad one as runs would, but by reading a few files of each."""

    def judge(index: int, _ahead: Sequence[int] = ()) -> Presence | None:
        version = line[index].name
        pythons = variations.pythons_for(variations.release(subject, version), lock.python)
        found = variations.lab.find_in_source(subject, version, pythons[0], clue.files, clue.signs) if pythons else None
        if found is None:
            return None
        return Presence.ABSENT if bool(found) == clue.is_good else Presence.PRESENT

    if len(line) == 1 or judge(0) is not Presence.PRESENT:
        return None
    search = Search(line, 0, judge, newer=True)
    search.gallop()
    search.narrow()
    bracket = search.bracket()
    return Guess(subject, SpecifierSet(f"!={line[bracket.good].name}")) if bracket else None
