"""Whether a run failed in the way that a report describes. Verdicts and bisection rest on this."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from app.catalog.wordings import reworded, vaguer
from app.domain.failure import Failure, Frame
from app.matching import assertions
from app.matching.agreement import releases_agree, words_of
from app.matching.message import tidy
from app.matching.signature import listed_template, template_of

_ALIASES = {"ModuleNotFoundError": "ImportError", "IOError": "OSError", "EnvironmentError": "OSError"}
_SPECIFIC_WORDS = 3
# Python says these of any code, so they do not tell where the fault lies.
_GENERIC = re.compile(
    r"""'(?:NoneType|int|float|str|bool|list|tuple|dict)'\ object | index\ out\ of\ range | division\ by\ zero
    | values\ to\ unpack | unsupported\ operand | maximum\ recursion\ depth | unhashable\ type | math\ domain
    | not\ supported\ between\ instances | empty\ sequence | indices\ must\ be""",
    re.VERBOSE,
)


def same_failure(reported: Failure, seen: Failure, statement: str = "") -> bool:
    """Compare type, message and library frames, as far as `reported` shows them.

    `seen` is whole, and `statement` is the line of the script that it came from, if that is known.
    """
    if reported.type is None and not reported.message.strip():
        return False
    crash = reported.type is None or seen.type is None
    said, got = (reworded(tidy(failure.message), crash=crash) for failure in (reported, seen))
    if not _types_agree(reported.type, seen.type, frozenset(said.types) & frozenset(got.types)):
        return False
    if seen.type == "KeyError" and said.text and _is_key(got.text):
        return _keys_agree(said.text, got.text) and _frames_agree(reported, seen)
    if seen.type == "AssertionError" and (shown := assertions.shown_expression(said.text)) is not None:
        if not got.text:
            return _is_that_assertion(shown, reported, seen, statement)
        also_shown = assertions.shown_expression(got.text)
        if shown and also_shown and assertions.operator_of(shown) != assertions.operator_of(also_shown):
            return False
    ours, theirs = listed_template(said), listed_template(got)
    pairs = [
        (ours, theirs),
        *((template_of(text), theirs) for text in vaguer(said.text)),
        *((ours, template_of(text)) for text in vaguer(got.text)),
    ]
    return any(_templates_agree(*pair, reported, seen) for pair in pairs)


def _templates_agree(said: str, got: str, reported: Failure, seen: Failure) -> bool:
    if not releases_agree(said, got, fragment=reported.type is None):
        return False
    is_generic = len(words_of(said)) < _SPECIFIC_WORDS or bool(_GENERIC.search(got))
    return not is_generic or _frames_agree(reported, seen)


def _is_that_assertion(shown: str, reported: Failure, seen: Failure, statement: str) -> bool:
    """A bare `assert` is the one pytest showed if its expression or its function says so, and neither denies it."""
    in_library = bool(seen.frames) and seen.frames[-1] in seen.library_frames
    fits = assertions.can_be(shown, statement) if shown and not in_library else None
    ours, theirs = (_function(failure.frames[-1]) if failure.frames else "" for failure in (reported, seen))
    if ours.isidentifier() and theirs.isidentifier():
        return fits is not False and ours in map(_function, seen.frames) and (ours == theirs or bool(fits))
    return bool(fits)


def _types_agree(reported: str | None, seen: str | None, equivalent: frozenset[str]) -> bool:
    if reported is None:
        return True
    if seen is None:
        return False
    return {reported, seen} <= equivalent or _ALIASES.get(reported, reported) == _ALIASES.get(seen, seen)


def _is_key(message: str) -> bool:
    return bool(re.fullmatch(r"'[^']{0,60}'|-?\d+", message))


def _keys_agree(reported: str, seen: str) -> bool:
    """A key is a name even where it looks like a number, a device or a path."""
    first = re.match(r"""'[^']*'|"[^"]*"|\S+""", reported)
    return first is not None and first[0].strip("'\"") == seen.strip("'\"")


def _frames_agree(reported: Failure, seen: Failure) -> bool:
    """Loosely: libraries rename their internals, and a post may leave frames out."""
    if not reported.frames or not seen.frames:
        return True
    if reported.library_frames:
        library = reported.library_frames[-1].package
        shown = [frame for frame in reported.frames if frame.package == library]
        return bool(_landmarks(shown) & _landmarks(frame for frame in seen.frames if frame.package == library))
    if not reported.message.strip() and seen.frames[-1] in seen.library_frames:
        return False
    functions = _own_functions(reported)
    return not functions or functions[-1] in _own_functions(seen)


def _landmarks(frames: Iterable[Frame]) -> set[str]:
    names = (name for frame in frames for name in (PurePosixPath(frame.file).stem, _function(frame)))
    return {name.strip("_") for name in names} - {""}


def _own_functions(failure: Failure) -> list[str]:
    functions = (_function(frame) for frame in failure.frames if frame.package is None)
    return [function for function in functions if function.isidentifier()]


def _function(frame: Frame) -> str:
    """Return the bare name: IPython shows the class too, and Markdown eats the underscores of `__init__`."""
    return (frame.function or "").rpartition(".")[2].strip("_")
