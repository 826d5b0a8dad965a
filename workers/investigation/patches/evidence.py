"""Picks from a scene what a reader needs to see. Pure."""

from collections.abc import Callable

from app.domain.evidence import Evidence, Mismatch, SeenLayer, SeenValue
from workers.investigation.patches.origins import upstream
from workers.investigation.patches.scene import Scene
from workers.investigation.patches.values import Value
from workers.investigation.patches.writing import literal

_MAX_VALUES = 5
_MAX_CODE = 80
# A layer's setting, what it counts, and the axis of a batch that has to have that size.
_SIZES = (
    ("in_features", "features", -1),
    ("input_size", "features", -1),
    ("normalized_shape", "features", -1),
    ("embed_dim", "features", -1),
    ("in_channels", "channels", 1),
    ("num_channels", "channels", 1),
    ("num_features", "features", 1),
)

OwnLine = Callable[[int], int]
"""Gives the reporter's number for a line of the script, or 0."""


def evidence_in(scene: Scene, own_line: OwnLine) -> Evidence | None:
    """None where no array or table is involved, as the traceback then says as much."""
    is_backward = scene.call.function == "backward"
    operands = [each for each in scene.operands if each.node and each.form not in ("Constant", "List", "Tuple")]
    if scene.in_layer and not set(scene.args) & set(scene.call.args):
        # The script called a model, and a layer within it got something else.
        operands = scene.call.args
    shown = [each for each in operands if each.is_data or each.kind in ("number", "text", "list", "tuple", "dict")]
    if is_backward or not any(each.is_data or each.holds == "tensors" or each.layer for each in shown):
        return None
    before = set(upstream(scene.operands))
    passed = [each for each in scene.trace.numbered(*scene.trace.account.passed) if each in before]
    failed = scene.in_layer and scene.in_layer.layer
    return Evidence(
        line=own_line(scene.call.line) or None,
        values=tuple(dict.fromkeys(map(_value, shown)))[:_MAX_VALUES],
        layers=tuple(_layer(each.layer, own_line, _output_shape(each)) for each in passed if each.layer),
        failed_layer=_layer(failed, own_line) if failed else None,
        mismatch=_mismatch(failed, scene.args[0]) if failed and scene.args else None,
    )


def _value(value: Value) -> SeenValue:
    return SeenValue(
        code=_shortened(value.text),
        type=value.type,
        shape=value.shape,
        dtype=_dtype(value.dtype, value.holds) if value.dtype and value.is_data else None,
        length=value.length,
        text=literal(value.value) if value.kind in ("number", "text") else None,
        requires_grad=value.requires_grad,
        columns=tuple((str(each.label), _dtype(each.dtype or "", each.holds)) for each in value.columns),
    )


def _dtype(dtype: str, holds: str | None) -> str:
    return f"{dtype}: {holds}" if holds and holds != "text" else dtype


def _layer(made: Value, own_line: OwnLine, shape: tuple[int, ...] | None = None) -> SeenLayer:
    name = _shortened((made.assigned_to or made).text) or made.type
    return SeenLayer(name, own_line(made.line) or None if made.node else None, shape)


def _output_shape(output: Value) -> tuple[int, ...] | None:
    """A recurrent layer's output comes first in a pair."""
    shape: tuple[int, ...] | None = output.items[0].shape if output.items else output.shape
    return shape


def _mismatch(layer: Value, given: Value) -> Mismatch | None:
    for setting, unit, axis in _SIZES:
        expected, shape = layer.settings.get(setting), given.shape or ()
        # Without its batch's axis, a convolution's input has the channels first.
        axis -= setting == "in_channels" and layer.type[-2:] == f"{len(shape) - 1}d"
        if type(expected) is int and len(shape) > max(axis, 0) and shape[axis] != expected:
            is_whole_batch = axis < 0 or layer.type[-2:] != "2d" or len(shape) in (3, 4)
            return Mismatch(unit, expected, shape[axis]) if is_whole_batch else None
    return None


def _shortened(code: str) -> str:
    line = " ".join(code.split())
    return line if len(line) <= _MAX_CODE else f"{line[: _MAX_CODE - 1]}…"
