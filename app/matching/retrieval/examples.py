"""Finds the known issues whose examples read most like a failure."""

import threading
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path

import numpy as np

from app.catalog import KnownIssue
from app.catalog.memo import remembered
from app.catalog.outlines import Outlined
from app.catalog.recordings import recording_of
from app.domain.failure import Failure
from app.domain.reading import Reading, StatedEnvironment
from app.intake import read
from app.matching.features import Likeness
from app.matching.overlap import key_words, overlap_of, phrasing_of
from app.matching.retrieval.embeddings import embeddings_of
from app.matching.retrieval.encoder import Encoder, Vectors
from app.matching.retrieval.lexical import LexicalIndex
from app.matching.retrieval.semantic import SemanticIndex
from app.matching.signature import signature_of
from app.matching.symptoms import read_stand_in

_NEAREST = 8
_ENTRIES = 3


@dataclass(frozen=True)
class Example:
    """One of an entry's examples as intake reads it, or what its proof raised."""

    issue: KnownIssue
    failure: Failure
    environment: StatedEnvironment


@dataclass(frozen=True)
class Neighbour:
    example: Example
    lexical: float
    semantic: float | None
    lead: float

    def likeness(self, failure: Failure, patterns: tuple[str, ...], *, ordinary: bool) -> Likeness:
        """`patterns` are the entry's, of which none fits the failure."""
        theirs = self.example.failure.message
        overlap = overlap_of(phrasing_of(failure.message), phrasing_of(theirs), key_words(theirs, patterns))
        return Likeness(self.lexical, self.semantic, self.lead, overlap, bool(patterns), ordinary)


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
        derive = {each.digest: partial(self._templates_of, at) for at, each in enumerate(catalog.outlines)}
        stored = remembered(cache_dir / "matching" / "templates", derive)
        by_entry = [stored[outline.digest] for outline in catalog.outlines]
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
        self, template: str, encoder: Encoder | None, *, vector: Vectors | None = None, hidden: Collection[int] = ()
    ) -> list[Neighbour]:
        """Return the closest example of each of the entries that either kind of retrieval puts first.

        `vector` is the template's embedding, where the caller has it already. `hidden` are rows of `examples`.
        """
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
            example = list(examples_of(self._issues[position]))[self._owners[row][1]]
            lead = closeness[row] - max((closeness[other] for other in best_rows.values() if other != row), default=0.0)
            semantic = float(rankings[1][row]) if encoder else None
            neighbours.append(Neighbour(example, float(rankings[0][row]), semantic, lead))
        return neighbours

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

    def _templates_of(self, position: int) -> list[str]:
        messages = (example.failure.message for example in examples_of(self._issues[position]))
        return [signature_of(Failure(None, message)).template for message in messages]


def _best(ranking: Vectors) -> list[int]:
    # Partitioning is slow where most values are equal, as they are for the examples passed over.
    rows = np.flatnonzero(ranking > -1)
    if len(rows) > _NEAREST:
        rows = rows[np.argpartition(-ranking[rows], _NEAREST - 1)[:_NEAREST]]
    return [int(row) for row in rows]
