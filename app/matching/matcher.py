"""Says which known issues explain a failure, or that none does."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from app.catalog import KnownIssue, load_catalog
from app.catalog.outlines import Outlined
from app.domain.advice import Advice
from app.domain.failure import Failure
from app.domain.reading import StatedEnvironment
from app.matching.choosing import choose
from app.matching.explanation import explain, hints_for
from app.matching.features import Pair, pair_up, pattern_groups
from app.matching.message import on_one_line
from app.matching.pattern_index import PatternIndex
from app.matching.scoring import Scorer, shipped_scorer
from app.matching.symptoms import PSEUDO_TYPES, may_explain
from app.settings import Settings

if TYPE_CHECKING:
    from app.matching.retrieval.retriever import Retriever

logger = logging.getLogger(__name__)

Catalog = Callable[[], Sequence[KnownIssue]]
"""Returns the known issues as they are now: the same object for as long as they stay the same."""


class Matcher:
    """Cheap to construct and safe to share between threads. It uses the shipped catalog unless given another."""

    def __init__(
        self,
        settings: Settings,
        known_issues: Sequence[KnownIssue] | Catalog = load_catalog,
        scorer: Scorer | None = None,
    ) -> None:
        self._catalog: Catalog = known_issues if callable(known_issues) else lambda: known_issues
        self._scorer = scorer
        self._settings = settings
        self._indexed: tuple[Outlined, PatternIndex] | None = None
        self._retriever: Retriever | None = None
        self._lock = threading.Lock()
        self._retriever_lock = threading.Lock()

    @property
    def known_issues(self) -> Sequence[KnownIssue]:
        return self._catalog()

    def find(self, issue_id: str) -> KnownIssue | None:
        return self._present()[0].find(issue_id)

    def fitting(self, message: str) -> list[KnownIssue]:
        """Return the entries of which a pattern fits a one-line message, whatever their other conditions."""
        return self._present()[1].fitting(message)

    def advise(self, failure: Failure, environment: StatedEnvironment) -> Advice:
        catalog, patterns = self._present()
        pairs = _pairs_by_pattern(patterns, failure, environment)
        if _settles(by_pattern := self._weigh(failure, pairs), failure):
            return by_pattern
        fitting, hints = {pair.issue.id for pair in pairs}, hints_for(failure)
        neighbours, notes = self._retriever_once().neighbours(catalog, failure.message)
        for neighbour in neighbours:
            if (issue := neighbour.example.issue).id not in fitting:
                likeness = neighbour.likeness(failure, issue.patterns, ordinary=bool(hints))
                pairs.append(pair_up(issue, failure, environment, likeness))
        advice = self._weigh(failure, pairs)
        if hints and not advice.matches:
            # An ordinary mistake explains the failure better than an issue that merely sounds like it.
            advice = replace(by_pattern, hints=hints)
        return replace(advice, notes=notes)

    def advise_quickly(self, failure: Failure, environment: StatedEnvironment) -> Advice | None:
        """What `advise` gives where that needs neither the examples nor the encoder."""
        advice = self._weigh(failure, _pairs_by_pattern(self._present()[1], failure, environment))
        return advice if _settles(advice, failure) else None

    def warm(self) -> None:
        """Load the catalog, the encoder and the examples' embeddings now, downloading the model if need be."""
        if fault := self._retriever_once().prepare(self._present()[0]):
            logger.warning("%s Matching goes on without it.", fault)

    def check(self) -> str | None:
        """Return None if the encoder works, and otherwise the cause and the way out."""
        if self._settings.encoder == "off":
            return "The encoder is off. Set REPROBOT_ENCODER to a Hugging Face model or a folder that holds one."
        return self._retriever_once().prepare(self._present()[0])

    def _present(self) -> tuple[Outlined, PatternIndex]:
        issues = self.known_issues
        with self._lock:
            if self._indexed is None or self._indexed[0].issues is not issues:
                catalog = Outlined(issues, self._indexed[0] if self._indexed else None)
                self._indexed = catalog, PatternIndex(catalog)
            return self._indexed

    def _retriever_once(self) -> "Retriever":
        from app.matching.retrieval.retriever import Retriever

        with self._retriever_lock:
            self._retriever = self._retriever or Retriever(self._settings)
            return self._retriever

    def _weigh(self, failure: Failure, pairs: Sequence[Pair]) -> Advice:
        pairs = [pair for pair in pairs if may_explain(pair.issue.types, failure)]
        chosen = choose(map((self._scorer or shipped_scorer()).score, pairs))
        matches, related = (tuple(explain(each.pair, failure, each.confidence) for each in part) for part in chosen)
        return Advice(matches=matches, related=related)


def _pairs_by_pattern(patterns: PatternIndex, failure: Failure, environment: StatedEnvironment) -> list[Pair]:
    message = on_one_line(failure.message)
    fits = ((issue, pattern_groups(issue, message)) for issue in patterns.fitting(message))
    return [pair_up(issue, failure, environment, groups) for issue, groups in fits if groups is not None]


def _settles(by_pattern: Advice, failure: Failure) -> bool:
    """A pseudo-failure's text is a list of names, to which no likeness of wording or meaning applies."""
    return bool(by_pattern.matches) or failure.type in PSEUDO_TYPES
