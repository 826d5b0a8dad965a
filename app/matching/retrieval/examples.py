"""Finds the known issues whose examples read most like a failure."""

import threading
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path

import numpy as np

from app.catalog import KnownIssue
from app.catalog.memo import digest, remembered
from app.catalog.outlines import Outline, Outlined
from app.catalog.recordings import recorded_line, recording_of
from app.domain.failure import Failure
from app.domain.reading import Reading, StatedEnvironment
from app.intake import read
from app.matching.features import Coverage, Likeness
from app.matching.overlap import key_words, overlap_of, phrasing_of
from app.matching.retrieval.embeddings import embeddings_of
from app.matching.retrieval.encoder import Encoder, Vectors
from app.matching.retrieval.lexical import LexicalIndex
from app.matching.retrieval.semantic import SemanticIndex
from app.matching.retrieval.vocabulary import Vocabulary, stems_in, told_by
from app.matching.signature import signature_of
from app.matching.symptoms import read_stand_in

_NEAREST = 8
_ENTRIES = 4


@dataclass(frozen=True)
class Example:
    """One of an entry's examples as intake reads it, or what its proof raised."""

    issue: KnownIssue
    failure: Failure
    environment: StatedEnvironment


@dataclass(frozen=True)
class Neighbour:
    """An entry's closest example. `others` are the failures of all its examples."""

    example: Example
    lexical: float
    semantic: float | None
    lead: float
    coverage: Coverage
    others: tuple[Failure, ...]

    def likeness(self, failure: Failure, patterns: tuple[str, ...], *, ordinary: bool) -> Likeness:
        """`patterns` are the entry's, of which none fits the failure."""
        same_frame = any(_innermost(failure) & _innermost(each) for each in self.others)
        theirs = self.example.failure.message
        overlap = overlap_of(phrasing_of(failure.message), phrasing_of(theirs), key_words(theirs, patterns))
        return Likeness(
            self.lexical, self.semantic, self.lead, overlap, bool(patterns), ordinary, self.coverage, same_frame
        )


def _innermost(failure: Failure) -> set[tuple[str, str | None]]:
    return {(frame.file, frame.function) for frame in failure.library_frames[-2:]}


def examples_of(issue: KnownIssue) -> Iterator[Example]:
    for paste in issue.examples:
        reading = _read_once(paste)
        if failure := reading.failure or read_stand_in(paste, issue.types):
            yield Example(issue, failure, reading.environment)
    if recording := recording_of(issue):
        yield from (Example(issue, each.failure, each.environment) for each in (recording, *recording.others))


def is_look_alike(issue: KnownIssue, template: str) -> bool:
    """Whether the entry declares a message of this template to be another failure, which likeness cannot overrule."""
    failures = (_read_once(paste).failure for paste in issue.look_alikes)
    return any(failure and phrasing_of(failure.message).template == template for failure in failures)


@lru_cache(maxsize=8192)
def _read_once(paste: str) -> Reading:
    return read(paste)


class ExampleIndex:
    """Only the message's template is compared: frames and prose would drown it.

    Each entry's templates are kept on disk, so only the entries that are new, and those that are retrieved, are read.
    """

    def __init__(self, catalog: Outlined, cache_dir: Path) -> None:
        self._issues = catalog.issues
        keys = list(map(key_of_templates, catalog.outlines))
        derive = {key: partial(self._derived_from, at) for at, key in enumerate(keys)}
        stored = remembered(cache_dir / "matching" / "templates", derive)
        by_entry = [stored[key]["templates"] for key in keys]
        self._vocabulary = Vocabulary([stored[key]["stems"] for key in keys])
        self.templates: list[str] = [template for templates in by_entry for template in templates]
        self._owners = [(at, number) for at, templates in enumerate(by_entry) for number in range(len(templates))]
        self._lexical = LexicalIndex(self.templates)
        self._cache_dir = cache_dir
        self._semantic: SemanticIndex | None = None
        self._lock = threading.Lock()

    @cached_property
    def examples(self) -> list[Example]:
        """All of them, by row. This reads every entry."""
        return [example for issue in self._issues for example in examples_of(issue)]

    def nearest(
        self, message: str, encoder: Encoder | None, *, vector: Vectors | None = None, hidden: Collection[int] = ()
    ) -> list[Neighbour]:
        """Return the closest example of each of the entries that either kind of retrieval puts first.

        `vector` is the embedding of the message's template, where the caller has it. `hidden` are rows of `examples`.
        """
        template = phrasing_of(message).template
        if not template or not self.templates:
            return []
        rankings = self.cosines(template, encoder, vector=vector, hidden=hidden)
        rows = {row for ranking in rankings for row in _best(ranking)} - set(hidden)
        closeness = {row: sum(float(ranking[row]) for ranking in rankings) / len(rankings) for row in rows}
        best_rows: dict[int, int] = {}
        for row in sorted(rows, key=lambda row: (-closeness[row], row)):
            best_rows.setdefault(self._owners[row][0], row)
        neighbours = []
        for position, row in list(best_rows.items())[:_ENTRIES]:
            issue, number = self._issues[position], self._owners[row][1]
            examples = list(examples_of(issue))
            others = tuple(each.failure for at, each in enumerate(examples, row - number) if at not in hidden)
            coverage = self._vocabulary.coverage(
                message, issue, examples[number].failure.message, [each.message for each in others]
            )
            lead = closeness[row] - max((closeness[other] for other in best_rows.values() if other != row), default=0.0)
            semantic = float(rankings[1][row]) if encoder else None
            neighbours.append(Neighbour(examples[number], float(rankings[0][row]), semantic, lead, coverage, others))
        return [_with_its_lead(each, neighbours) for each in neighbours]

    def cosines(
        self, template: str, encoder: Encoder | None, *, vector: Vectors | None = None, hidden: Collection[int] = ()
    ) -> list[Vectors]:
        """Return the template's cosine with every example: by TF-IDF, and then by the encoder if there is one.

        Among many examples, the encoder's is -1 for those that neither kind of retrieval brings near.
        """
        lexical = self._lexical.similarities(template)
        lexical[list(hidden)] = -1
        if encoder is None:
            return [lexical]
        vector = encoder.encode([template])[0] if vector is None else vector
        semantic = self.embed(encoder).similarities(vector, required=_best(lexical))
        semantic[list(hidden)] = -1
        return [lexical, semantic]

    def embed(self, encoder: Encoder) -> SemanticIndex:
        with self._lock:
            if self._semantic is None:
                self._semantic = SemanticIndex(embeddings_of(self.templates, encoder, self._cache_dir / "embeddings"))
            return self._semantic

    def _derived_from(self, position: int) -> dict[str, list[str]]:
        return templates_of(self._issues[position])


def key_of_templates(outline: Outline) -> str:
    return digest(outline.digest.encode() + recorded_line(outline.id))


def templates_of(issue: KnownIssue) -> dict[str, list[str]]:
    messages = [example.failure.message for example in examples_of(issue)]
    templates = [signature_of(Failure(None, message)).template for message in messages]
    return {"templates": templates, "stems": sorted(told_by(issue)[0].union(*map(stems_in, messages)))}


def _with_its_lead(neighbour: Neighbour, among: list[Neighbour]) -> Neighbour:
    rival = max((each.coverage.anywhere for each in among if each is not neighbour), default=0.0)
    return replace(neighbour, coverage=replace(neighbour.coverage, lead=neighbour.coverage.anywhere - rival))


def _best(ranking: Vectors) -> list[int]:
    # Partitioning is slow where most values are equal, as they are for the examples passed over.
    rows = np.flatnonzero(ranking > -1)
    if len(rows) > _NEAREST:
        rows = rows[np.argpartition(-ranking[rows], _NEAREST - 1)[:_NEAREST]]
    return [int(row) for row in rows]
