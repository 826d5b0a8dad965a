"""What a training fragment's post and error tell of the tensors and the model that it leaves out. Pure."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from app.domain.failure import Failure
from app.domain.reading import Reading, Shape
from app.source.spans import span_of

_ROLES = {
    "input": r"(?:train_?|test_?|val_?|batch_?)?"
    r"(?:x|inputs?|images?|imgs?|data|features?|batch(?:es)?|samples?|sequences?|windows?|signals?)(?:_\w+|b)?",
    "target": r"(?:train_?|test_?|val_?|batch_?)?(?:y|labels?|targets?|masks?)(?:_(?!pred|hat)\w+|b)?",
    "output": r"outputs?|out|logits?|preds?|predictions?|y_pred|y_hat",
}
_SIZES = r"\[(\d+(?:, \d+)*)\]"
# What an error tells of the tensors that met in it.
_IN_ERRORS = (
    ("input", rf"expected input ?{_SIZES}|(?:but got|got) input of size:? {_SIZES}|input of size {_SIZES} instead"),
    ("target", rf"target size \(torch\.Size\({_SIZES}|Target size \(torch\.Size\({_SIZES}"),
    ("output", rf"input size \(torch\.Size\({_SIZES}"),
    ("input", r"mat1 and mat2 shapes cannot be multiplied \((\d+x\d+)|size mismatch, m1: \[(\d+ x \d+)\]"),
)
_ROWS = re.compile(r"multiplied \((\d+)x|m1: \[(\d+) x|target batch_size \((\d+)\)|arget size \(torch\.Size\(\[(\d+)")
_RAGGED = re.compile(rf"equal size, but got {_SIZES} at entry 0 and {_SIZES} at entry (\d+)")
_DTYPE = re.compile(
    r"(?:Input type \(|same dtype, but got |but found |got )(?:torch\.(?:cuda\.)?)?(Double|double|Long|Byte|Half|Float)"
)
_LOSSES = {
    "cross_entropy": "CrossEntropyLoss",
    "nll_loss": "NLLLoss",
    "binary_cross_entropy_with_logits": "BCEWithLogitsLoss",
    "binary_cross_entropy": "BCELoss",
    "mse_loss": "MSELoss",
    "l1_loss": "L1Loss",
}
# The axes of a batch, for the layers that a model may begin with.
_RANKS = {"Conv1d": 3, "Conv2d": 4, "Conv3d": 5, "LSTM": 3, "GRU": 3, "RNN": 3, "Linear": 2, "Embedding": 2}
# What a size may be called in code, what the post may call it, and the value that it gets if the post is silent.
_SIZE_NAMES = (
    (r"(?:n|num)_?(?:classes|labels|outputs?)|classes|out(?:put)?_(?:size|dim|features)", "class label output", 2),
    (r"(?:n|num)_?(?:features|inputs)|in(?:put)?_(?:size|dim|features)", "feature input column", -1),
    (r"(?:in|n|num|input)_channels", "channel", 1),
    (r"(?:n_|num_)?hidden\w*|d_model", "hidden unit", 16),
    (r"(?:n|num)_?layers|layer_dim", "layer", 1),
    (r"vocab\w*|(?:n|num)_(?:words|tokens|embeddings)", "vocab vocabulary word token", 100),
    (r"emb\w*_(?:size|dim)", "embedding", 8),
    (r"seq\w*_len\w*", "sequence step", 1),
    (r"batch_?size", "batch", 0),
)


@dataclass(frozen=True)
class Facts:
    """`model` is the class that the script defines last. `ragged` are the shapes of samples that did not stack.

    `rows` is the size of the batch, and `input_dtype` the dtype of its inputs, where the error or the post tells.
    """

    shapes: Mapping[str, Shape]
    counts: Mapping[str, int]
    loss: str | None
    model: ast.ClassDef | None
    has_indexes: bool
    ragged: tuple[tuple[int, ...], ...]
    rows: int | None
    input_dtype: str | None

    def size(self, name: str) -> int | None:
        """The value for a parameter or a setting: as stated, as the input has it, or a customary one."""
        if (stated := self.counts.get(name.lower())) is not None:
            return stated
        for pattern, words, default in _SIZE_NAMES:
            if re.fullmatch(pattern, name.lower()):
                told = (count for word, count in self.counts.items() if set(_stems(word)) & set(words.split()))
                is_an_axis = words.startswith(("feature", "channel", "sequence", "batch"))
                sizes = self.shapes["input"].sizes if "input" in self.shapes else ()
                if is_an_axis and len(sizes) > max(default, 0):
                    return sizes[default]
                return next(told, None if is_an_axis else default)
        return None


def facts_of(tree: ast.Module, failure: Failure, reading: Reading, script: str) -> Facts:
    stated = [shape for shape in reading.shapes if shape.sizes and shape.name]
    shapes = {shape.name: shape for shape in reversed(stated)}
    for shape in stated:
        shapes.setdefault(role_of(shape.name) or shape.name, shape)
    counts = dict(reading.counts)
    rows = int(next(filter(None, told.groups()))) if (told := _ROWS.search(failure.message)) else None
    if "input" in shapes:
        batch = _as_a_batch(shapes["input"], tree, counts.get("batch_size"), rows, failure.message)
        shapes = {name: batch if shape is shapes["input"] else shape for name, shape in shapes.items()}
    for role, sizes in _shapes_in(failure.message):
        shapes.setdefault(role, Shape(role, sizes))
    input_dtype = shapes["input"].dtype if "input" in shapes else None
    if told := _DTYPE.search(failure.message):
        in_a_loss = "but found" in told[0] and any("loss" in frame.file for frame in failure.frames)
        role = "target" if in_a_loss or re.search(r"type Long but found|target dtype", failure.message) else "input"
        dtype = told[1].lower().replace("byte", "uint8")
        input_dtype = input_dtype or (dtype if role == "input" else None)
        if (known := shapes.get(role)) and not known.dtype:
            shapes[role] = replace(known, dtype=dtype)
    called = {frame.function for frame in failure.frames} | set(re.findall(r"\w+", script))
    loss = next((name for function, name in _LOSSES.items() if {function, name} & called), None)
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    models = [node for node in classes if "Module" in "".join(map(ast.unparse, node.bases))]
    ragged = found.groups()[:2] if (found := _RAGGED.search(failure.message)) else ()
    samples = [_numbers_in(ragged[0])] * min(int(found[3]), 64) + [_numbers_in(ragged[1])] if found else []
    model = models[-1] if models else None
    return Facts(shapes, counts, loss, model, "Embedding(" in script, tuple(samples), rows, input_dtype)


def first_layer(tree: ast.Module) -> tuple[str, int | None]:
    """The kind of the first layer that the script makes, and the size that it takes if that is written out."""
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and _kind_of(node) in _RANKS)
    if not (call := min(calls, key=span_of, default=None)):
        return "", None
    size = getattr(next(iter([*call.args, *(each.value for each in call.keywords)]), None), "value", None)
    return _kind_of(call), size if isinstance(size, int) else None


def _kind_of(call: ast.Call) -> str:
    return ast.unparse(call.func).rpartition(".")[2]


def role_of(name: str) -> str | None:
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, name, re.IGNORECASE)), None)


def _as_a_batch(shape: Shape, tree: ast.Module, stated: int | None, rows: int | None, message: str) -> Shape:
    """People give the shape of one sample as often as that of a batch. The model's first layer tells which it is."""
    layer, size = first_layer(tree)
    lacking, sizes = _RANKS.get(layer, 0) - len(shape.sizes), shape.sizes
    channels = size if "Conv" in layer else None
    batch = stated or (rows if shape.name.endswith("s") else None)
    if not batch or lacking not in (1, 2) or (batch == sizes[0] and channels != batch):
        return shape
    if lacking == 2:
        # The size of an image is often given without its channels.
        sizes = (channels, *sizes) if isinstance(channels, int) and "channels" not in message else sizes
    elif layer == "Conv2d" and sizes[0] != channels == sizes[-1] and "channels" not in message:
        sizes = (sizes[-1], *sizes[:-1])
    return replace(shape, sizes=(batch, *sizes))


def _shapes_in(message: str) -> Iterator[tuple[str, tuple[int, ...]]]:
    for role, pattern in _IN_ERRORS:
        if found := re.search(pattern, message):
            yield role, _numbers_in(found[found.lastindex or 0])


def _numbers_in(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,9}", text)))


def _stems(name: str) -> list[str]:
    return [re.sub(r"(?<=ss)es$|(?<!s)s$", "", word) for word in name.split("_")]
