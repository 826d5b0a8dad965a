"""Versions that people state in sentences, without those that they only talk about."""

import re
from collections.abc import Collection, Iterator

from app.intake.versions.tables import VERSION, distribution_named, is_known, is_plausible

_VERSION = re.compile(rf"(?<![\d.])({VERSION})(?![\d]|\.\d| ?(?:[GMK]i?B|%|ms\b|s\b|seconds|times))")
_GAP = (
    r"""(?:'s)?[`*"']{0,2}(?:[ _-]?(?:[Vv]ersion|(?<![a-z])ver\.?|VERSION|版本|package|library)[`*]{0,2})?"""
    r"(?:,? \(?(?:now|currently)(?: at| on)?)?(?: ?(?:is|was|of|at|to|为|是|==?|[:：@(-])){0,2}"
    r"""[ `*"']{0,4}(?:[Vv]ersion |[Vv]\.?)?"""
)
_NAME_BEFORE = re.compile(rf"([A-Za-z][A-Za-z0-9_.-]{{0,50}}?)(?P<gap>{_GAP})$")
_WORD_START = re.compile(r"(?<![A-Za-z0-9])[A-Za-z]")
_INSIDE_A_NAME = re.compile(r"(?:[/\\]|[A-Za-z][-.])$")
_ITEM_START = re.compile(
    r"(?:^[-* ]{0,4}|[,，;] ?|\. |\b(?:with|[Uu]sing|uses?|on|and|under|installed|have|running) )`?$"
)
_NAME_AFTER = re.compile(r"`? (?:version )?of `?([A-Za-z][\w-]{0,50})")
_MOVED = re.compile(rf"([A-Za-z][\w-]{{0,50}})`? (?:from )?v?{VERSION} (?:to|->|→) v?$")
_BESIDE_A_BOUND = re.compile(
    rf"([A-Za-z][\w-]{{0,50}}) ?[<>~]=? ?{VERSION}`?,? \(?(?:and |but )?(?:I|[Ww]e) (?:have|use|am on|are on) v?$"
)
_PYTHON_IN_BRACKETS = re.compile(r"\b[Pp]ython3?(?: (?:[a-z']{1,12}|I)){1,6} \((?:version |v)?$")
_CLAUSE_END = re.compile(
    r"[.!?;。；](?:\s|$)|,? \b(?:but|whereas|however|yet|although|though|while|and now|now|and(?= not ))\b|，"
)
_FAILS = re.compile(
    r"\b(?:fail|break|broke|crash|error|rais|throw|not work|no longer|n't work|stop|dies|happen|occur|same|persist)\w*",
    re.IGNORECASE,
)
_WORKS = re.compile(
    r"(?<!not )(?<!n't )(?<!longer )(?<!stopped )\b(?:work(?:s|ed)|fine|okay|passe[sd]|succeed\w*"
    r"|no (?:problem|issue|error|warning)s?|(?:is|was) (?:silent|quiet|fast|instant|correct|right)"
    r"|(?:faster|quicker)(?= (?:in|on|with|under) (?:[\w-]+ )?$)"
    r"|fix(?:e[sd])|solve[sd]|resolve[sd]|go(?:es)? away|used to|previously)\b|正常|没问题",
    re.IGNORECASE,
)
_TALKED_ABOUT = re.compile(
    r"\b(?:(?:deprecated|removed|added|introduced|changed|dropped|renamed|released|landed|written|built|compiled)"
    r" (?:in|since|from|for|with|using|against|as of)|requires?|required|requirement|needs?|supports?|expects?"
    r"|recommend\w*|before|prior to|until|(?:older|newer|later|lower|higher) than|at least|as of"
    r"|as was the case in|unlike(?: in)?"
    r"|starting (?:with|from|in)|try|should|downgrade|pin|(?:please|must|to) (?:upgrade|install|use)"
    r"|(?:upgrad|updat|migrat|mov)\w+ from|(?:go|going|went|roll\w*|revert\w*) back|downgrading)"
    r"(?: (?:to|the|a|on|for|using|with|it|version))*[^\w,]{0,3}$",
    re.IGNORECASE,
)
_OPEN_RANGE = re.compile(
    r"\+(?!\w)|`? (?:or|and) (?:later|newer|higher|above|lower|earlier|older|below|up)\b|, we changed"
)
_RELEASE = re.compile(r"(?<![\d.])\d{1,4}(?:\.\d{1,4}){1,2}(?!\.?\d)")
_LEFT = re.compile(r"(?i)\b(?:upgrad|updat|migrat|mov|bump)\w+ (?:[\w-]+ )?from (?:[\w-]+ )?v?$")
_MAX_TOLD = 5000
_MAX_PER_LINE = 40
_REACH = 160
_UPGRADE = re.compile(
    r"(?i)\b(?:upgrad(?:ed?|ing)|(?:after|since) (?:I |we |the |an )?updat(?:ed?|ing)|used to (?:work|run)"
    r"|(?:older|earlier|previous) (?:version|release)s?|regression (?:in|from|since) \S* ?v?\d+)\b"
)


def stated_versions(text: str, also_known: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield each distribution and version that a line says is in use."""
    for _, found in zip(range(_MAX_PER_LINE), _VERSION.finditer(text), strict=False):
        before, after = text[max(0, found.start() - _REACH) : found.start()], text[found.end() : found.end() + _REACH]
        named = _name(before, after, also_known, is_whole=found[1].partition("+")[0].count(".") == 2)
        if not named and re.match(r"3\.(?:[6-9]|1\d)\b", found[1]) and (python := _PYTHON_IN_BRACKETS.search(before)):
            named = "python", python.start()
        if named and not is_decoy(before[: named[1]], after):
            yield named[0], found[1]


def good_versions(text: str) -> tuple[str, ...]:
    """The first few versions that are said to work, or to have been left behind."""
    clauses = (clause for line in text[:_MAX_TOLD].split("\n") for clause in _CLAUSE_END.split(line))
    found = [
        version[0]
        for clause in clauses
        for version in _RELEASE.finditer(clause)
        if (_WORKS.search(clause) and not _FAILS.search(clause)) or _LEFT.search(clause[: version.start()][-60:])
    ]
    return tuple(dict.fromkeys(found))[:2]


def is_decoy(before: str, after: str) -> bool:
    """Say whether the words around a version make it one that worked, is advised, or is a bound."""
    lead, tail = _CLAUSE_END.split(before)[-1], _CLAUSE_END.split(after)[0]
    if _TALKED_ABOUT.search(lead[-60:]) or _OPEN_RANGE.match(after) or re.match(r"`? (?:to|->|→) v?\d+\.", after):
        return True
    works, fails = [*_WORKS.finditer(lead)], [*_FAILS.finditer(lead)]
    if works:
        return not fails or works[-1].end() >= fails[-1].end()
    tail = re.split(r", | and ", tail)[0]
    return not fails and _WORKS.search(tail) is not None and not _FAILS.search(tail)


def _name(before: str, after: str, also_known: Collection[str], *, is_whole: bool) -> tuple[str, int] | None:
    """Return the distribution that a version belongs to, and where in `before` the statement starts.

    A name that nobody knows counts in a pin, or where a package would stand if the version `is_whole` (x.y.z).
    """
    if (moved := _MOVED.search(before[-90:]) or _BESIDE_A_BOUND.search(before[-120:])) and is_known(
        name := distribution_named(moved[1])
    ):
        return name, len(before)
    for word in _WORD_START.finditer(before, max(0, len(before) - 70)):
        if not (found := _NAME_BEFORE.match(before, word.start())) or found[1].count(".") > 1:
            continue
        name = distribution_named(found[1])
        if _INSIDE_A_NAME.search(before[max(0, word.start() - 2) : word.start()]):
            continue
        lead = before[: word.start()]
        if (first := re.search(r"([A-Za-z]{1,20}) $", lead)) and is_known(both := distribution_named(first[0] + name)):
            return both, first.start()
        is_versioned = is_whole or "ersion" in found["gap"]
        listed = is_versioned and found["gap"] and _ITEM_START.search(lead) and not name.endswith(("ed", "ing"))
        if is_known(name) or name in also_known:
            return name, word.start()
        if (listed or found["gap"] == "==") and "." not in found[1] and is_plausible(name):
            return name, word.start()
    if (following := _NAME_AFTER.match(after)) and is_known(name := distribution_named(following[1])):
        return name, len(before)
    return None


def tells_of_an_upgrade(text: str) -> bool:
    return bool(_UPGRADE.search(text))
