"""Times a match, and compares the stages of matching on unseen entries. `docs/performance.md` has the methods."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence

# As the `reprobot` command does, before NumPy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import torch
from safetensors.numpy import save

from app.catalog import KnownIssue, load_catalog
from app.catalog.outlines import Outlined
from app.catalog.recordings import recording_of
from app.matching.choosing import choose
from app.matching.features import pair_up
from app.matching.overlap import phrasing_of
from app.matching.retrieval.encoder import EncoderSource
from app.matching.retrieval.examples import ExampleIndex
from app.matching.scoring import Route, Scorer, route_of
from app.matching.training.cases import Kind, Patterns, Sample
from app.matching.training.fitting import FOLDS, Fitted, fit, fold_of, fold_of_case, threshold_for, weights_of
from app.matching.training.pairs import Trial, trials_of, vectors_of
from app.settings import Settings
from benchmarks._matching_speed import meets_speed_goals

Answers = list[KnownIssue | None]

_SEED = 0
# Held to the scorer's precision, a bare cosine would answer nothing.
_LENIENT = 0.9
_KNOWN: dict[str, Callable[[Sample], bool]] = {
    "As written": lambda case: case.kind is Kind.INTACT and case.patterns is Patterns.KEPT,
    "Damaged": lambda case: case.kind in (Kind.DAMAGED, Kind.RENAMED) and case.patterns is Patterns.KEPT,
    "No pattern": lambda case: (
        case.known and case.kind is not Kind.UNFORESEEN and case.patterns is Patterns.NONE_WRITTEN
    ),
    "Other wording": lambda case: case.kind is Kind.UNFORESEEN,
    "Other release": lambda case: case.kind is Kind.UNFORESEEN and _is_harvested(case),
}


def _is_harvested(case: Sample) -> bool:
    recording = case.issue and recording_of(case.issue)
    return bool(recording) and case.failure in [each.failure for each in recording.others]


def is_right(case: Sample, answer: KnownIssue | None) -> bool | None:
    """None for no answer, and for another entry where the case does not say that it is wrong."""
    if answer is None:
        return None
    if case.issue is None or answer is case.issue:
        return case.known
    is_kin = answer.id in case.issue.refines or case.issue.id in answer.refines
    return None if is_kin or case.kind in (Kind.LOOK_ALIKE, Kind.CHANGED) else False


def is_fair(case: Sample, examples: int) -> bool:
    """Leave out what retrieval alone could never get: a lone example, or a case that turns on declared conditions."""
    if case.issue is None:
        return True
    contradicted = pair_up(case.issue, case.failure, case.environment, {}).features.contradicted
    return examples > 1 and case.kind is not Kind.MISPLACED and not contradicted


def by_scorer(trials: Sequence[Trial], scorers: Sequence[Scorer], routes: set[Route]) -> Answers:
    """Each pair is scored by the networks that never saw its entry."""
    answers: Answers = []
    for trial in trials:
        pairs = (pair for pair in trial.pairs if route_of(pair.features) in routes)
        matches, _ = choose(scorers[fold_of(pair.issue.id)].score(pair) for pair in pairs)
        answers.append(matches[0].pair.issue if matches else None)
    return answers


def by_cosine(cases: Sequence[Sample], closest: Sequence[tuple[KnownIssue, float]]) -> Answers:
    """The closest example's entry, from the cosine at which the other folds reach `_LENIENT` precision."""
    verdicts = [is_right(case, issue) for case, (issue, _) in zip(cases, closest, strict=True)]
    scores, labels = torch.tensor([cosine for _, cosine in closest]), torch.tensor([float(bool(v)) for v in verdicts])
    folds, judged = torch.tensor(list(map(fold_of_case, cases))), torch.tensor([v is not None for v in verdicts])
    others = [judged & (folds != fold) for fold in range(FOLDS)]
    cuts = [threshold_for(scores[rows], labels[rows], torch.ones_like(labels[rows]), _LENIENT) for rows in others]
    return [issue if cosine >= cuts[fold] else None for (issue, cosine), fold in zip(closest, folds, strict=True)]


def average_precision(fitted: Fitted) -> float:
    order = fitted.logits.argsort(descending=True)
    right, weights = (fitted.table.labels * fitted.table.weights)[order], fitted.table.weights[order]
    return float((right.cumsum(0) / weights.cumsum(0) * right).sum() / right.sum())


def print_table(cases: Sequence[Sample], methods: dict[str, Answers]) -> None:
    columns = [(name, belongs, True) for name, belongs in _KNOWN.items()]
    columns += [("Wrong", lambda case: case.known, False), ("False match", lambda case: not case.known, False)]
    print("| Method |", " | ".join(f"{name} ({sum(map(belongs, cases))})" for name, belongs, _ in columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for method, answers in methods.items():
        verdicts = list(zip(cases, map(is_right, cases, answers), strict=True))
        counted = ([verdict is wanted for case, verdict in verdicts if belongs(case)] for _, belongs, wanted in columns)
        print(f"| {method} |", " | ".join(f"{sum(each) / len(each):.1%}" for each in counted), "|")


def compare_stages() -> None:
    settings, issues = Settings(), load_catalog()
    encoder, index = EncoderSource(settings.encoder).get(), ExampleIndex(Outlined(issues), settings.cache_dir)
    trials = trials_of(issues, encoder, settings.cache_dir, _SEED)
    vectors = vectors_of([trial.case for trial in trials], encoder, settings.cache_dir)
    fitted = fit(trials, _SEED)
    scorers = [
        Scorer.of_file(save(weights_of({route: fitted[route].without(fold) for route in Route})))
        for fold in range(FOLDS)
    ]

    counts = Counter(example.issue.id for example in index.examples)
    trials = [trial for trial in trials if is_fair(trial.case, counts[trial.case.issue.id] if trial.case.issue else 0)]
    cases = [trial.case for trial in trials]
    closest = []
    for case in cases:
        template = phrasing_of(case.failure.message).template
        rankings = index.cosines(template, encoder, vector=vectors[template], hidden=case.hidden)
        closest.append([(index.examples[each.argmax()].issue, float(each.max())) for each in rankings])
    lexical, semantic = zip(*closest, strict=True)

    print(f"{len(issues)} entries, {len(index.examples)} examples, {len(cases)} cases\n")
    methods = {
        "Patterns alone": by_scorer(trials, scorers, {Route.PATTERN}),
        "TF-IDF alone": by_cosine(cases, lexical),
        "Encoder alone": by_cosine(cases, semantic),
        "The whole, without the encoder": by_scorer(trials, scorers, {Route.PATTERN, Route.WORDING}),
        "The whole": by_scorer(trials, scorers, {Route.PATTERN, Route.MEANING}),
    }
    print_table(cases, methods)
    print()
    for route in (Route.WORDING, Route.MEANING):
        print(f"Average precision of the {route} route's held-out pairs: {average_precision(fitted[route]):.3f}")


def main() -> None:
    """`speed` or `stages` as an argument runs that part alone."""
    parts = sys.argv[1:] or ["speed", "stages"]
    fast_enough = "speed" not in parts or meets_speed_goals()
    if "stages" in parts:
        compare_stages()
    sys.exit(0 if fast_enough else 1)


if __name__ == "__main__":
    main()
