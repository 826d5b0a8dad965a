"""Trains a network for each route, and calibrates it and sets its threshold on entries that were left out."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.numpy import save
from torch import Tensor

from app.matching.retrieval.encoder import Vectors
from app.matching.scoring import Route, inputs_of, route_of
from app.matching.training.cases import Kind, Sample
from app.matching.training.network import Network, calibrate, fit_network
from app.matching.training.pairs import Trial, label_of

FOLDS = 5
PRECISION = 0.975
"""The share of held-out matches that must be right."""

_LOWEST_THRESHOLD = 0.8
# Copies are made by the dozen, while a look-alike is a real message, and what retrieval mostly meets in use.
_WEIGHTS = {Kind.LOOK_ALIKE: 2.0, Kind.ORDINARY: 3.0}
# Most pairs are wrong and plainly so. One in so many of those stands for the rest.
_THINNING = 11
_PLAINLY_UNLIKE = 0.5


@dataclass(frozen=True)
class Table:
    """One route's distinct labelled pairs, with the fold of each pair's entry and that of its case."""

    inputs: Tensor
    labels: Tensor
    weights: Tensor
    folds: Tensor
    case_folds: Tensor


@dataclass(frozen=True)
class Fitted:
    """`held_out` has, for each fold, the network that saw none of its entries, and `logits` what those gave."""

    table: Table
    network: Network
    threshold: float
    held_out: tuple[Network, ...]
    logits: Tensor

    def validation(self) -> tuple[float, float]:
        """Return the precision and the recall of the held-out pairs at the threshold."""
        right = self.table.labels * self.table.weights
        taken = _calibrated(self.network, self.logits) >= self.threshold
        return float(right[taken].sum() / self.table.weights[taken].sum()), float(right[taken].sum() / right.sum())

    def without(self, fold: int) -> tuple[Network, float]:
        """Return that fold's network, calibrated and with a threshold from the other folds alone."""
        network = self.held_out[fold]
        return network, _settle(network, self.logits, self.table, self.table.folds != fold)


def fold_of(name: str) -> int:
    return zlib.crc32(name.encode()) % FOLDS


def fold_of_case(case: Sample) -> int:
    return fold_of(case.issue.id if case.issue else case.failure.headline)


def fit(trials: Sequence[Trial], seed: int) -> dict[Route, Fitted]:
    # Threads only slow so small a network, and their number changes the rounding.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        return {route: fit_route(_table(trials, route), seed) for route in Route}
    finally:
        torch.set_num_threads(threads)


def weights_of(networks: dict[Route, tuple[Network, float]]) -> dict[str, Vectors]:
    """Return the networks and their thresholds as the tensors of a file for `Scorer`."""
    return {
        f"{route}.{name}": tensor.numpy().copy()
        for route, (network, threshold) in networks.items()
        for name, tensor in {**network.state_dict(), "threshold": torch.tensor(threshold)}.items()
    }


def save_weights(fitted: dict[Route, Fitted], path: Path) -> None:
    # A process that starts meanwhile must not read half a file.
    draft = path.with_name(f"{path.name}.new")
    draft.write_bytes(save(weights_of({route: (each.network, each.threshold) for route, each in fitted.items()})))
    draft.replace(path)


def threshold_for(scores: Tensor, labels: Tensor, weights: Tensor, wanted: float = PRECISION) -> float:
    """Return the lowest score from which the wanted precision holds, or one that nothing reaches."""
    ranked, order = scores.sort(descending=True, stable=True)
    precision = (labels * weights)[order].cumsum(0) / weights[order].cumsum(0)
    ends_a_tie = torch.cat([ranked[1:] < ranked[:-1], torch.tensor([True])])
    reached = ranked[(precision >= wanted) & ends_a_tie]
    return float(reached.min()) if len(reached) else 2.0


def _table(trials: Sequence[Trial], route: Route) -> Table:
    weights: dict[tuple[tuple[float, ...], bool, int, int], float] = defaultdict(float)
    for number, (case, pairs) in enumerate((trial.case, trial.pairs) for trial in trials):
        for pair in pairs:
            if route_of(pair.features) is not route or (label := label_of(case, pair)) is None:
                continue
            likeness = pair.features.likeness
            stands_for = _THINNING if likeness and likeness.coverage.anywhere <= _PLAINLY_UNLIKE and not label else 1
            if number % stands_for == 0:
                row = (tuple(inputs_of(pair.features)), label, fold_of(pair.issue.id), fold_of_case(case))
                weights[row] += stands_for * _WEIGHTS.get(case.kind, 1.0)
    rows = [(inputs, label, weight, *folds) for (inputs, label, *folds), weight in weights.items()]
    return Table(*(torch.tensor(column, dtype=torch.float32) for column in zip(*rows, strict=True)))


def fit_route(table: Table, seed: int) -> Fitted:
    def fit_on(rows: Tensor) -> Network:
        return fit_network(table.inputs[rows], table.labels[rows], table.weights[rows], seed)

    held_out = tuple(fit_on((table.folds != fold) & (table.case_folds != fold)) for fold in range(FOLDS))
    logits = torch.zeros_like(table.labels)
    for fold, network in enumerate(held_out):
        logits[table.folds == fold] = network(table.inputs[table.folds == fold])
    every = torch.ones_like(table.labels, dtype=torch.bool)
    network = fit_on(every)
    return Fitted(table, network, _settle(network, logits, table, every), held_out, logits)


def _settle(network: Network, logits: Tensor, table: Table, rows: Tensor) -> float:
    """Calibrate the network on these rows' held-out logits, and return its threshold."""
    labels, weights = table.labels[rows], table.weights[rows]
    calibrate(network, logits[rows], labels, weights)
    return max(_LOWEST_THRESHOLD, threshold_for(_calibrated(network, logits[rows]), labels, weights))


def _calibrated(network: Network, logits: Tensor) -> Tensor:
    return torch.sigmoid(network.calibration(logits[:, None])[:, 0])
