"""What matching puts forward for each case, with and without the encoder, and whether each pair is right."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from app.catalog import KnownIssue
from app.catalog.outlines import Outlined
from app.matching.explanation import hints_for
from app.matching.features import Evidence, Pair, pair_up
from app.matching.message import on_one_line
from app.matching.overlap import phrasing_of
from app.matching.pattern_index import PatternIndex
from app.matching.retrieval.embeddings import embeddings_of
from app.matching.retrieval.encoder import Encoder, Vectors
from app.matching.retrieval.examples import ExampleIndex, Neighbour
from app.matching.signature import signature_of
from app.matching.training.cases import Kind, Patterns, Sample, cases_from


@dataclass(frozen=True)
class Trial:
    """A case, and its pairs of every route."""

    case: Sample
    pairs: tuple[Pair, ...]


def vectors_of(cases: Sequence[Sample], encoder: Encoder, cache_dir: Path) -> dict[str, Vectors]:
    """Return the embedding of each case's template."""
    templates = sorted({signature_of(failure).template for failure in {case.failure for case in cases}})
    return dict(zip(templates, embeddings_of(templates, encoder, cache_dir / "training"), strict=True))


def trials_of(issues: Sequence[KnownIssue], encoder: Encoder, cache_dir: Path, seed: int) -> list[Trial]:
    index = ExampleIndex(Outlined(issues), cache_dir)
    cases = cases_from(index.examples, seed)
    vectors = vectors_of(cases, encoder, cache_dir)
    patterns = PatternIndex(Outlined(issues))
    trials = []
    for case in cases:
        gone = case.patterns is not Patterns.KEPT or case.kind is Kind.UNCATALOGUED
        found = patterns.fitting(on_one_line(case.failure.message))
        fits = {issue.id: issue for issue in found if not (gone and issue is case.issue)}
        pairs = [pair_up(issue, case.failure, case.environment, {}) for issue in fits.values()]
        # As in `Matcher`, retrieval sees only what patterns leave open.
        if all(pair.features.contradicted for pair in pairs):
            template = phrasing_of(case.failure.message).template
            neighbours = index.nearest(case.failure.message, None, hidden=case.hidden)
            neighbours += index.nearest(case.failure.message, encoder, vector=vectors[template], hidden=case.hidden)
            pairs += _retrieved(case, neighbours, set(fits))
        trials.append(Trial(case, tuple(pairs)))
    return trials


def _retrieved(case: Sample, neighbours: Sequence[Neighbour], fitting: set[str]) -> Iterator[Pair]:
    ordinary = bool(hints_for(case.failure))
    for neighbour in neighbours:
        if (issue := neighbour.example.issue).id not in fitting:
            patterns = () if issue is case.issue and case.patterns is Patterns.NONE_WRITTEN else issue.patterns
            likeness = neighbour.likeness(case.failure, patterns, ordinary=ordinary)
            yield pair_up(issue, case.failure, case.environment, likeness)


def label_of(case: Sample, pair: Pair) -> bool | None:
    """Return whether the pair's entry explains the case, or None where the case does not say."""
    features = pair.features
    if case.issue is None or features.contradicted:
        return False
    if pair.issue is case.issue:
        # A pattern holds in any library; mere likeness does not.
        holds_anywhere = features.likeness is None and features.library is Evidence.AGAINST
        return case.known or (case.kind is Kind.MISPLACED and holds_anywhere)
    is_kin = pair.issue.id in case.issue.refines or case.issue.id in pair.issue.refines
    # One entry's look-alike is often another's failure, and two entries may both fit a message.
    may_be_theirs = case.kind in (Kind.LOOK_ALIKE, Kind.CHANGED) or (
        features.likeness is None and case.kind is not Kind.UNCATALOGUED
    )
    return None if is_kin or may_be_theirs else False
