"""The shapes and dtypes that a training fragment may have had, where its post does not spell them out. Pure."""

import ast
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from app.domain.reading import Reading, Shape
from workers.investigation.complete.training_facts import Facts, first_layer

_MAX_INPUTS = 150
_MAX_ELEMENTS = 3_000_000
_USUAL_SIDES = (28, 32, 64, 128, 224)
_USUAL_BATCH = 4
_USUAL_STEPS = 5

_Sizes = tuple[int, ...]


def guesses_from(facts: Facts, tree: ast.Module, reading: Reading, message: str) -> Iterator[Facts]:
    """The likeliest first: what the post states, and then what its numbers and the model's first layer allow."""
    stated = facts.shapes.get("input")
    if stated or facts.ragged or not facts.model:
        yield facts
    inputs = (each for each in _inputs(facts, tree, reading, message) if 0 < math.prod(each) <= _MAX_ELEMENTS)
    shapes = list(islice(dict.fromkeys(inputs), _MAX_INPUTS))
    # A target that does not fit its loss is tried only once every sound one has been.
    for is_sound in (True, False):
        for sizes in shapes if is_sound else shapes[:6]:
            others = {name: shape for name, shape in facts.shapes.items() if shape is not stated}
            fed = replace(facts, shapes={**others, "input": Shape("input", sizes, facts.input_dtype)})
            yield from [fed] if is_sound else _with_other_targets(fed, sizes[0], _numbers(reading, message))


def _inputs(facts: Facts, tree: ast.Module, reading: Reading, message: str) -> Iterator[_Sizes]:
    layer, size = first_layer(tree)
    numbers = _numbers(reading, message)
    in_error = [each for each in map(int, re.findall(r"\d{1,6}", message)) if each]
    batches = [*filter(None, [facts.counts.get("batch_size"), facts.rows]), *in_error[:2], _USUAL_BATCH]
    batches = batches[:1] if facts.counts.get("batch_size") or facts.rows else list(dict.fromkeys(batches))[::-1]
    mentioned = [shape.sizes for shape in reading.shapes if shape.sizes]
    yield from (shape.sizes for shape in filter(None, [facts.shapes.get("input")]))
    yield from mentioned
    for batch, sizes in product(batches, mentioned):
        yield batch, *sizes
        yield from ((batch, channels, *sizes) for channels in (size or 1, 1, 3) if layer.startswith("Conv"))
    for batch, sample in product(batches, list(_samples(layer, size, numbers))):
        yield batch, *sample
    # As in "B=4, T=11 and D=24".
    yield from (tuple(numbers[start : start + 3]) for start in range(len(numbers) - 2))


def _samples(layer: str, size: int | None, numbers: Sequence[int]) -> Iterator[_Sizes]:
    widths = [size] if size else numbers
    if layer == "Conv2d":
        yield from ((channels, side, side) for side in (*numbers, *_USUAL_SIDES) for channels in widths[:2])
    elif layer == "Conv1d":
        yield from ((channels, length) for length in numbers for channels in widths[:4])
    elif layer in ("LSTM", "GRU", "RNN"):
        yield from ((steps, width) for width in (*widths, *numbers) for steps in (_USUAL_STEPS, *numbers))
    elif layer == "Embedding":
        yield from ((steps,) for steps in (_USUAL_STEPS, *numbers))
    else:
        yield from ((width,) for width in (*widths, *numbers, _USUAL_STEPS))
        yield from ((steps, width) for width in widths[:1] for steps in numbers)


def _with_other_targets(facts: Facts, batch: int, numbers: Sequence[int]) -> Iterator[Facts]:
    stated = facts.shapes.get("target")
    shapes = [stated.sizes] if stated and stated.name != "target" else [(batch,), (batch, 1)]
    shapes += [(batch, width) for width in numbers[:4] if len(shapes) > 1]
    for sizes, dtype in product(shapes, [stated.dtype] if stated and stated.dtype else [None, "int64", "float32"]):
        yield replace(facts, shapes={**facts.shapes, "target": Shape("target", sizes, dtype)})


def _numbers(reading: Reading, message: str) -> list[int]:
    """Those of the prose in its order, and then those of the error."""
    found = (*reading.numbers, *map(int, re.findall(r"\d{1,6}", message)))
    return [each for each in dict.fromkeys(found) if 1 < each <= 4096][:16]
