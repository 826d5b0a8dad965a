"""Turns a pair's features into a confidence, with the weights that `training` fits.

The network is trained in torch and evaluated here in plain Python, as importing torch or NumPy takes far longer.
"""

import math
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from operator import mul
from pathlib import Path

from safetensors import deserialize

from app.matching.features import Coverage, Evidence, Likeness, Pair, PairFeatures

WEIGHTS = Path(__file__).with_name("scorer.safetensors")

_POSSIBLE = 0.2
_UNDECIDED = 0.5
_NEARLY_ALL = 0.8
# No amount of held-out data shows a match to be certain.
_CEILING = 0.99


class Route(StrEnum):
    """How a pair was found. Each has other inputs, and so its own network, calibration and threshold."""

    PATTERN = "pattern"
    WORDING = "wording"
    MEANING = "meaning"


@dataclass(frozen=True)
class Scored:
    pair: Pair
    confidence: float
    confident: bool

    @property
    def possible(self) -> bool:
        """A pattern that fits is worth showing even beside a contradiction, which the reporter may know to be false."""
        return self.pair.features.likeness is None or self.confidence >= _POSSIBLE


def route_of(features: PairFeatures) -> Route:
    if features.likeness is None:
        return Route.PATTERN
    return Route.WORDING if features.likeness.semantic is None else Route.MEANING


def inputs_of(features: PairFeatures) -> list[float]:
    """Each input is of about unit size and may only count for the pair. Changing them needs retraining."""
    inputs = [-float(features.contradicted)]
    inputs += [float(each is Evidence.FOR) for each in (features.type, features.frames, features.version)]
    inputs.append(float(features.library is Evidence.FOR))
    # Once a pattern fits, any library may be the one that runs into the failure.
    if features.likeness:
        inputs += [-float(features.library is Evidence.AGAINST), *_likeness_inputs(features.likeness)]
    return inputs


def _likeness_inputs(likeness: Likeness) -> list[float]:
    overlap = likeness.overlap
    cosines = [likeness.lexical] if likeness.semantic is None else [likeness.lexical, likeness.semantic]
    shares = [*cosines, overlap.example_share, overlap.message_share, overlap.key_share]
    counts = [overlap.words_swapped, overlap.words_inserted]
    counts += [overlap.names_swapped, overlap.names_missing, overlap.names_added]
    doubts = [overlap.negated, overlap.kinds_differ, overlap.numbers_differ, likeness.turned_down, likeness.ordinary]
    # Patterns that fit an example and not a message of the same template have turned it down for its values.
    doubts.append(likeness.turned_down and overlap.same_template)
    # Any one difference matters far more than a second one does, which a sum of them would not show.
    same_names = not (overlap.names_swapped or overlap.names_missing or overlap.negated or overlap.kinds_differ)
    same_key = same_names and overlap.key_share == 1 and not overlap.words_swapped
    same_words = same_names and not (overlap.words_swapped or overlap.words_inserted) and overlap.shared >= 4
    agreements = [overlap.restates, same_names, same_key, same_words, same_words and not overlap.numbers_differ]
    agreements.append(same_key and same_words)
    closeness = [
        *(4 * (share - 1) for share in shares),
        math.log((1 + min(overlap.shared, 12)) / 13),
        *map(float, agreements),
        *(-math.sqrt(min(count, 4)) for count in counts),
    ]
    # A message that is one word away from an example is often another failure, and one in wholly other words may be
    # the same. So closeness comes with both signs.
    return [
        *closeness,
        *(-each for each in closeness),
        4 * min(likeness.lead, 0.3),
        *_coverage_inputs(likeness.coverage),
        float(likeness.same_frame),
        *(-float(doubt) for doubt in doubts),
    ]


def _coverage_inputs(coverage: Coverage) -> list[float]:
    shares = [coverage.in_examples, coverage.in_cause, coverage.in_prose, coverage.anywhere]
    is_strange = coverage.strange_names or coverage.strange_words
    return [
        *(4 * share - 2 for share in shares),
        4 * coverage.lead,
        math.log1p(coverage.known) - 2,
        -math.log1p(coverage.unknown),
        *(math.sqrt(min(count, 4)) for count in (coverage.new_names, coverage.new_words)),
        *(-math.sqrt(min(count, 4)) for count in (coverage.strange_names, coverage.strange_words)),
        float(bool(coverage.new_names) and not coverage.strange_names),
        float(bool(coverage.new_names or coverage.new_words) and not is_strange),
    ]


def _changes_a_word(likeness: Likeness | None) -> bool:
    """Whether it is the example but for a word that the entry has nowhere, as `after` for `before`."""
    if likeness is None:
        return False
    overlap = likeness.overlap
    is_near = min(overlap.example_share, overlap.message_share) >= _NEARLY_ALL
    return is_near and overlap.words_swapped == likeness.coverage.strange_words == 1


class Scorer:
    """`weights` has, under each route's name, a `training.network.Network`'s state and a `threshold`, each flat."""

    def __init__(self, weights: Mapping[str, Sequence[float]]) -> None:
        self._weights = weights

    @classmethod
    def of_file(cls, content: bytes) -> "Scorer":
        """Read a safetensors file of 32-bit floats."""
        tensors = deserialize(content)  # type: ignore[no-untyped-call]
        return cls({name: [value for (value,) in struct.iter_unpack("<f", each["data"])] for name, each in tensors})

    def threshold(self, route: Route) -> float:
        return self._weights[f"{route}.threshold"][0]

    def probability(self, route: Route, inputs: Sequence[float]) -> float:
        def layer(name: str, values: Sequence[float]) -> list[float]:
            weights, biases = self._weights[f"{route}.{name}.weight"], self._weights[f"{route}.{name}.bias"]
            rows = (weights[start : start + len(values)] for start in range(0, len(weights), len(values)))
            return [sum(map(mul, row, values)) + bias for row, bias in zip(rows, biases, strict=True)]

        logit = layer("direct", inputs)[0] + layer("output", list(map(math.tanh, layer("hidden", inputs))))[0]
        return (1 + math.tanh(layer("calibration", [logit])[0] / 2)) / 2

    def score(self, pair: Pair) -> Scored:
        route = route_of(pair.features)
        probability = self.probability(route, inputs_of(pair.features))
        # An entry's declared conditions are a promise to its author, whatever a retraining makes of them.
        confident = probability >= self.threshold(route) and not pair.features.contradicted
        confident = confident and not _changes_a_word(pair.features.likeness)
        if pair.features.in_library:
            # A library's own bug gives the same message, and only a run can tell the two apart.
            return Scored(pair, min(round(probability, 2), _UNDECIDED), False)
        return Scored(pair, min(round(probability, 2), _CEILING), confident)


@cache
def shipped_scorer() -> Scorer:
    return Scorer.of_file(WEIGHTS.read_bytes())
