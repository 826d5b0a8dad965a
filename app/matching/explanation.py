"""Words a scored pair for the reporter: the entry's text with their own names in it, and the reasons."""

from collections.abc import Iterator, Mapping

from app.catalog.hints import load_hints
from app.catalog.known_issue import CALLER
from app.catalog.patterns import fill, search
from app.domain.advice import Match, Remedy
from app.domain.failure import Failure
from app.matching.features import Evidence, Pair, find_frame
from app.matching.message import on_one_line
from app.matching.symptoms import PSEUDO_TYPES

_MAX_QUOTE = 120


def explain(pair: Pair, failure: Failure, confidence: float) -> Match:
    issue = pair.issue
    callers = [frame.package or "" for frame in failure.library_frames if frame.package != issue.package]
    values = _quotable({CALLER: callers[-1] if callers else "", **pair.groups})
    remedies = (
        Remedy(fill(fix.summary, values), fix.requirements, fix.python, fix.rewrites, fix.recipes)
        for fix in issue.fixes
    )
    return Match(
        id=issue.id,
        title=issue.title,
        cause=fill(issue.cause, values),
        confidence=confidence,
        reasons=(*_support(pair, failure), *_doubts(pair)),
        links=issue.links,
        remedies=tuple(remedies),
        package=issue.package,
        affected=issue.affected,
    )


def hints_for(failure: Failure) -> tuple[str, ...]:
    message = on_one_line(failure.message)
    for hint in load_hints():
        fits = failure.type in (None, *hint.types) and all(find_frame(wanted, failure.frames) for wanted in hint.frames)
        if fits and (groups := search(hint.pattern, message)) is not None:
            return (fill(hint.text, _quotable(groups)),)
    return ()


def _quotable(values: Mapping[str, str]) -> dict[str, str]:
    return {name: _quote(value) for name, value in values.items()}


def _quote(text: str) -> str:
    """Make a reporter's text fit inside a code span."""
    return on_one_line(text)[:_MAX_QUOTE]


def _support(pair: Pair, failure: Failure) -> Iterator[str]:
    features, likeness = pair.features, pair.features.likeness
    if failure.type in PSEUDO_TYPES:
        yield f"The code in question makes this issue's calls: `{_quote(failure.message)}`."
    elif likeness is None:
        yield "The message fits this issue's pattern."
    else:
        meaning = "" if likeness.semantic is None else f" and {likeness.semantic:.0%} in meaning"
        yield f"The message is like a known example: {likeness.lexical:.0%} in wording{meaning}."
    for frame in filter(None, pair.frames.values()):
        yield f"The traceback passes through `{_quote(frame.file)}`."
    if features.version is Evidence.FOR:
        yield f"{_release(pair)} is in the affected range, `{pair.issue.affected}`."


def _doubts(pair: Pair) -> Iterator[str]:
    features, issue = pair.features, pair.issue
    if features.type is Evidence.AGAINST:
        yield f"But this issue raises `{issue.types[0]}`."
    if features.frames is Evidence.AGAINST or features.lacks_context:
        missing = next(wanted for wanted, frame in pair.frames.items() if frame is None)
        yield f"But the report does not show it arising in `{missing.partition('|')[0]}`."
    if features.version is Evidence.AGAINST:
        yield f"But {_release(pair)} is outside the affected range, `{issue.affected}`."
    if features.in_library:
        yield f"But it arose in the code of `{_quote(features.in_library)}`, where it may be that library's own bug."
    if features.likeness is None:
        return
    if features.likeness.overlap.names_missing or features.likeness.overlap.names_swapped:
        yield "But it names something else."
    if features.likeness.overlap.negated:
        yield "But only one of the two is negated."
    if features.library is Evidence.AGAINST:
        yield f"But the traceback does not pass through {issue.package}."


def _release(pair: Pair) -> str:
    return f"`{pair.issue.package} {_quote(pair.stated_version or '')}`"
