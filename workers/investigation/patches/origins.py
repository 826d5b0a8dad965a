"""Follows a value back to where it was written."""

import ast
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from app.replies.phrases import code
from workers.investigation.patches.values import Value

_MAX_PLACES = 3
_CARRIERS = ("data", "tuple", "list", "dict", "other", "function")
_JOINING = ("stack", "cat", "concatenate")
_FACTORIES = ("zeros", "ones", "randn", "rand", "empty", "new_zeros", "new")


@dataclass(frozen=True)
class Column:
    """A column of a table where that is assigned to a name, or first used by a function. Changing it adds a line."""

    table: Value
    label: Any

    def __getattr__(self, name: str) -> Any:
        return getattr(self.table.column(self.label), name)

    def __str__(self) -> str:
        return f"{self.table.assigned_to or self.table}[{json.dumps(self.label, ensure_ascii=False)}]"

    @property
    def name(self) -> str:
        return code(f"{(self.table.assigned_to or self.table).text}[{self.label!r}]")

    @property
    def can_be_edited(self) -> bool:
        return self.table.can_be_edited


def upstream(*given: Value | list[Value], but: Value | None = None) -> list[Value]:
    """The values, and all that they came from other than through `but`, the latest first."""
    values = [each for part in given for each in (part if isinstance(part, list) else [part])]
    found = _walk(values, lambda value: (each for each in (*value.links, value.layer) if each and each is not but))
    return sorted(found, key=lambda value: -value.event.order)


def layers_before(value: Value) -> list[Value]:
    """The calls that made the layers which it passed through, the last layer first."""
    return list(dict.fromkeys(each.layer for each in upstream(value) if each.layer))


def lineage(value: Value, keeping: str = "shape") -> list[Value]:
    """The value, and those that it came from with the same `dtype`, or the same `shape` but for a batch's axis.

    A data loader holds inputs and targets alike, so a way through one has to keep both.
    """

    def steps(start: Value) -> Iterator[Value]:
        # A call that is given a number, as in `x.flip(1)`, may mean something else for other axes.
        names_an_axis = keeping == "shape" and start.function not in _JOINING and not start.source
        if start.event.layer or (names_an_axis and start.form == "Call" and "number" in [e.kind for e in start.links]):
            return
        reached = {(each, False) for each in start.links}
        waiting = list(reached)
        while waiting:
            each, is_indirect = waiting.pop()
            if each.is_data:
                same = {"dtype": each.dtype == start.dtype, "shape": _same_samples(each, start)}
                if all(same.values()) if is_indirect else same[keeping]:
                    yield each
            elif each.kind in _CARRIERS:
                further = {(link, is_indirect or each.kind != "function") for link in each.links} - reached
                reached |= further
                waiting += further

    return sorted(_walk([value], steps), key=lambda each: each.event.order)


def origins(value: Value, keeping: str = "shape", kind: str | None = None) -> list[Value]:
    """The places at which it could be converted, from where it was made to where it is used.

    A place that also gives values of another form, as in a shared function, is left out.
    """
    places = [
        each
        for each in lineage(value, keeping)
        if _is_a_place(each) and each.kind == (kind or value.kind) and (each is value or not each.varied)
    ]
    making = [each for each in places if each is not value and not set(each.passes[1:]).intersection(places)]
    last = [value] if value in places else places[-1:]
    return list({each.node: each for each in (*making[:_MAX_PLACES], *last)}.values())


def column_origins(value: Value, label: Any = None) -> list[Value | Column]:
    """The same for a series, or for the column `label` of a table."""
    label = value.label if label is None else label
    dtype = column.dtype if (column := value.column(label)) else value.dtype

    def has_it(each: Value) -> bool:
        found = each.column(label)
        return found.dtype == dtype if found else each.dtype == dtype and each.label in (label, None)

    def steps(start: Value) -> Iterator[Value]:
        for each in start.links:
            yield from filter(has_it, each.links if each.kind == "function" else [each])

    found = sorted(_walk([value], steps), key=lambda each: each.event.order)
    stored = [one for each in found for one in each.trace.numbered(each.event.stored.get(str(label))) if has_it(one)]
    stored = [each for each in stored if each.event.order < value.event.order]
    named = (each for each in found if each.kind == "frame" and (each.assigned_to or _is_a_parameter(each)))
    tables = [Column(each, label) for each in named if not stored]
    series = origins(value, "dtype") if value.kind == "series" else []
    # A column that is taken from its table where it is needed has that table as its origin.
    made = [each for each in series if each.assigned_to or each is value]
    return [*stored[:1], *tables[:2], *made]


def _is_a_place(value: Value) -> bool:
    return value.can_be_edited and not value.is_target


def _is_a_parameter(value: Value) -> bool:
    return value.form == "Name" and value.source is not None and not value.shares_a_function_with(value.source)


def written(value: Value, *others: Value) -> list[Value]:
    """The places that gave a number or a text, from where it was written to where it is used.

    One that the `others` also depend on is left out, as changing it would change them.
    """
    shared = set(upstream(*others, but=value))
    places = [each for each in value.passes if _is_a_place(each) and each not in shared and not each.varied]
    # A variable that only copies another keeps the meaning of its name.
    places = [each for each in places if each in (value, value.made) or (each.parent and each.parent.form == "Call")]
    return list(dict.fromkeys([*places[-1:], *places[:1]]))


def dimension(value: Value, axis: int) -> Value | None:
    """The argument that gave a new tensor's size along that axis."""
    for each in lineage(value):
        sizes = each.args[0].made.args if each.args and each.args[0].kind in ("tuple", "list") else each.args
        if each.function in _FACTORIES and len(sizes) == value.ndim:
            return sizes[axis]
    return None


def name_for(value: Value, place: Value) -> Value | None:
    """A variable that holds the value, or one of its shape, in the function that has `place`."""
    named = (each for each in lineage(value) if isinstance(each.node, ast.Name) and each.shape == value.shape)
    return next((each for each in named if each.shares_a_function_with(place)), None)


def carried(value: Value, step: Value) -> list[Value]:
    """The variables through which a loop handed a tensor with its graph from before `step` to what followed it."""
    order = step.event.order
    return [
        each
        for each in reversed(upstream(value))
        if each.form in ("Name", "Attribute") and each.event.order > order
        if (each.holds == "tensors" and each.kind == "tuple") or (each.ndim and each.requires_grad and not each.is_leaf)
        if any(link.event.order < order < link.latest.event.order for link in each.links if link is not each.receiver)
    ]


def extent(value: Value) -> tuple[float, float, int]:
    """The least and the greatest element, and how many differ, over all the data that a batch came from."""
    known = [each for each in lineage(value) if each.min is not None and each.is_whole]
    known = [each for each in known if not _was_computed_on(each, value)] or [value]
    return min(each.min for each in known), max(each.max for each in known), max(each.distinct or 0 for each in known)


def _was_computed_on(earlier: Value, value: Value) -> bool:
    """Whether arithmetic lies between the two, as in `labels - 1`."""
    between = (each for each in lineage(value) if each.event.order > earlier.event.order)
    return any(isinstance(each.node, ast.BinOp | ast.AugAssign) and earlier in lineage(each) for each in between)


def _same_samples(one: Value, other: Value) -> bool:
    ours, theirs = one.shape, other.shape
    if ours is None or theirs is None:
        return False
    return bool((len(ours) == len(theirs) and ours[1:] == theirs[1:]) or ours[1:] == theirs or ours == theirs[1:])


def _walk(first: Iterable[Value], steps: Callable[[Value], Iterable[Value]]) -> list[Value]:
    found = dict.fromkeys(first)
    waiting = list(found)
    while waiting:
        new = dict.fromkeys(each for each in steps(waiting.pop()) if each not in found)
        found.update(new)
        waiting += new
    return list(found)
