"""The evidence for and against one known issue explaining one failure. Weighing it is `scoring`'s job."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import takewhile

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from app.catalog import KnownIssue
from app.catalog.patterns import search
from app.domain.failure import Failure, Frame
from app.domain.reading import StatedEnvironment
from app.matching.overlap import Overlap

# People type these for an error of any class, and libraries raise them around one.
_VAGUE_TYPES = (None, "Error", "Exception")
# Packages that people use as one library.
_FAMILIES = (("torch",), ("tensorflow", "keras", "tf-"), ("jax",), ("transformers", "tokenizers", "huggingface"))


class Evidence(IntEnum):
    AGAINST = -1
    UNKNOWN = 0
    FOR = 1


@dataclass(frozen=True)
class Coverage:
    """The shares of a message's words that an entry has: in its examples, its cause, all its prose, and anywhere.

    `known` and `unknown` are the weights of the words that it has and lacks. `lead` is how far `anywhere` is ahead of
    the other entries that were retrieved. Of the names and words that the closest example lacks, the entry has the
    `new` ones elsewhere, and the `strange` ones nowhere.
    """

    in_examples: float = 0.0
    in_cause: float = 0.0
    in_prose: float = 0.0
    anywhere: float = 0.0
    known: float = 0.0
    unknown: float = 0.0
    new_names: int = 0
    new_words: int = 0
    strange_names: int = 0
    strange_words: int = 0
    lead: float = 0.0


@dataclass(frozen=True)
class Likeness:
    """How a failure's message compares with one example's.

    `lexical` and `semantic` are cosines, and `semantic` is None without an encoder. `lead` is how far their mean is
    ahead of every other entry's. `turned_down` says that the entry has patterns and that none fits, and `ordinary`
    that a hint explains the failure. `same_frame` when it was raised where one of the examples was.
    """

    lexical: float
    semantic: float | None
    lead: float
    overlap: Overlap
    turned_down: bool
    ordinary: bool
    coverage: Coverage = Coverage()
    same_frame: bool = False


@dataclass(frozen=True)
class PairFeatures:
    """Nothing here identifies the known issue, so a scorer over these serves entries that it has never seen.

    `likeness` is None where a pattern fits. `in_library` names another library in whose own code a mistake's message
    arose.
    """

    type: Evidence
    frames: Evidence
    library: Evidence
    version: Evidence
    lacks_context: bool
    likeness: Likeness | None
    in_library: str | None = None

    @property
    def contradicted(self) -> bool:
        """Whether the failure breaks a condition that the entry declares."""
        return self.lacks_context or Evidence.AGAINST in (self.type, self.frames, self.version)


@dataclass(frozen=True)
class Pair:
    """The features, with what was seen, for the reasons. `frames` has what each expected frame was found as."""

    issue: KnownIssue
    features: PairFeatures
    groups: Mapping[str, str]
    frames: Mapping[str, Frame | None]
    stated_version: str | None


def pattern_groups(issue: KnownIssue, message: str) -> dict[str, str] | None:
    """Return the named groups of all the patterns that match a one-line message, or None if none does."""
    found = [groups for pattern in issue.patterns if (groups := search(pattern, message)) is not None]
    return {name: value for groups in reversed(found) for name, value in groups.items()} if found else None


def find_frame(wanted: str, frames: Sequence[Frame]) -> Frame | None:
    """Return the innermost frame that fits one of the `|` alternatives: a path's start, and maybe a `:function`."""
    for frame in reversed(frames):
        for path, _, function in (alternative.partition(":") for alternative in wanted.split("|")):
            # A library that runs from a checkout keeps the folders above it.
            if f"/{path}" in f"/{frame.file}" and function in ("", (frame.function or "").rpartition(".")[2]):
                return frame
    return None


def pair_up(
    issue: KnownIssue, failure: Failure, environment: StatedEnvironment, found_by: Mapping[str, str] | Likeness
) -> Pair:
    """`found_by` is the groups of the pattern that fits, or else the likeness to an example."""
    groups, likeness = ({}, found_by) if isinstance(found_by, Likeness) else (found_by, None)
    frames = {wanted: find_frame(wanted, failure.frames) for wanted in issue.frames}
    if issue.raised_in:
        frames[issue.raised_in] = find_frame(issue.raised_in, failure.frames[-1:])
    shows_frames = bool(frames) and all(frames.values())
    stated = environment.python if issue.package == "python" else environment.packages.get(issue.package)
    version = _version_evidence(issue.affected, stated)
    libraries = {frame.package for frame in failure.library_frames}
    features = PairFeatures(
        type=_type_evidence(issue.types, failure),
        frames=_evidence(bool(frames and (shows_frames or libraries)), shows_frames),
        library=_evidence(bool(libraries) and issue.package != "python", issue.package in libraries),
        version=version,
        # Where a post shows no library frames, stating an affected release says as much.
        lacks_context=issue.needs_frames and not shows_frames and version is not Evidence.FOR,
        likeness=likeness,
        in_library=_library_at_fault(issue, failure),
    )
    return Pair(issue, features, groups, frames, stated)


def _library_at_fault(issue: KnownIssue, failure: Failure) -> str | None:
    """The library that the reporter's last frame called, unless it is the entry's or akin to that."""
    # A library that only turns the reporter's own value into an array has no part in what that raises.
    converts = any(frame.function == "__array__" for frame in failure.frames[-1:])
    if not issue.is_a_mistake or issue.frames or issue.raised_in or converts:
        return None
    below = takewhile(lambda frame: frame.package, reversed(failure.frames))
    called = [frame.package or "" for frame in below if frame.package != "python"][-1:]
    family = next((each for each in _FAMILIES if issue.package.startswith(each)), (issue.package,))
    return next((name for name in called if not name.startswith(family)), None)


def _evidence(shown: bool, agrees: bool) -> Evidence:
    if not shown:
        return Evidence.UNKNOWN
    return Evidence.FOR if agrees else Evidence.AGAINST


def _type_evidence(types: Sequence[str], failure: Failure) -> Evidence:
    if failure.type in types:
        return Evidence.FOR
    quotes_one = any(f"{name}: " in failure.message for name in types)
    return _evidence(bool(types) and failure.type not in _VAGUE_TYPES and not quotes_one, agrees=False)


def _version_evidence(affected: str, stated: str | None) -> Evidence:
    if not affected or not stated:
        return Evidence.UNKNOWN
    try:
        release = Version(stated).release
    except InvalidVersion:
        return Evidence.UNKNOWN
    # A nightly counts as the release that it leads to, and `2.1` may mean any 2.1.x.
    candidates = [release] if len(release) > 2 else [release, (*release, 999)]
    inside = [SpecifierSet(affected).contains(".".join(map(str, candidate))) for candidate in candidates]
    return _evidence(len(set(inside)) == 1, inside[0])
