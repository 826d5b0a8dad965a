"""The values that a run saw where the script failed. Names and lines are the reporter's own."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SeenValue:
    """`code` gave the value. `text` is that of a number or a short string, and `columns` have a label and a dtype."""

    code: str
    type: str
    shape: tuple[int, ...] | None = None
    dtype: str | None = None
    length: int | None = None
    text: str | None = None
    requires_grad: bool = False
    columns: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class SeenLayer:
    """`line` made the layer, unless a library did. `shape` is that of its output."""

    name: str
    line: int | None = None
    shape: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Mismatch:
    """A layer that was built for another number of `unit`, which is `features` or `channels`, than it got."""

    unit: str
    expected: int
    got: int


@dataclass(frozen=True)
class Evidence:
    """`values` are those that the operation on `line` was given. `line` is None for a line that a repair added.

    `layers` are those of a torch model that had run, in order, and `failed_layer` is the one that was running.
    """

    line: int | None
    values: tuple[SeenValue, ...] = ()
    layers: tuple[SeenLayer, ...] = ()
    failed_layer: SeenLayer | None = None
    mismatch: Mismatch | None = None
