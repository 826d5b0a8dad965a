"""The failing operation of a traced run, and all that a recipe may ask about it."""

import ast
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from app.domain.run import Run
from app.replies.phrases import code
from app.source.parsing import parse
from workers.investigation.patches import origins, writing
from workers.investigation.patches.records import account_in
from workers.investigation.patches.values import Node, Trace, Value

_BUILTINS = (
    abs,
    all,
    any,
    bool,
    len,
    list,
    max,
    min,
    range,
    set,
    sorted,
    sum,
    tuple,
    zip,
    enumerate,
    str,
    int,
    reversed,
)
_MEANS = (
    *(origins.origins, origins.column_origins, origins.written, origins.lineage, origins.upstream),
    *(origins.layers_before, origins.dimension, origins.name_for, origins.extent, origins.carried),
    *(
        writing.number,
        writing.converted,
        writing.literal,
        writing.closest,
        writing.symbol,
        writing.elementwise,
        writing.condition_around,
    ),
    *(math.prod, math.isqrt, code),
)


@dataclass(frozen=True)
class Scene:
    """`calls` has the operation that failed in each of the script's frames, the innermost first."""

    trace: Trace
    calls: list[Value]
    message: str

    @property
    def call(self) -> Value:
        return self.calls[0]

    @property
    def is_the_reporters_own_check(self) -> bool:
        return isinstance(self.call.node, ast.Raise | ast.Assert)

    @cached_property
    def running(self) -> list[Value]:
        """A value for each layer that had begun, the outermost first. Its links are the layer's arguments."""
        return self.trace.numbered(*self.trace.account.running)

    @cached_property
    def in_layer(self) -> Value | None:
        """The innermost of a library's layers that the script made, or else the innermost, if the failure is in one."""
        inside: list[Value] = []
        for each in self.running:
            inside = [*inside, each] if each.layer and not each.layer.is_own else []
        inside = [each for each in inside if each.layer and each.layer.type != "Sequential"]
        made = (
            each
            for each in reversed(inside)
            if each.layer and each.layer.node and each.layer.type == each.layer.function
        )
        return next(made, inside[-1] if inside else None)

    @cached_property
    def args(self) -> list[Value]:
        return self.trace.numbered(*self.in_layer.event.inputs) if self.in_layer else self.call.args

    @cached_property
    def operands(self) -> list[Value]:
        """All that the operation was given, with the items of lists that are written out."""
        call = self.call
        given = [call.receiver, *(self.args if self.in_layer else ()), *call.args, *call.keywords.values()]
        given += [each.receiver for each in call.args[:1] if isinstance(call.node, ast.Assign | ast.AugAssign)]
        written_out = (each.made for each in given if each and each.made.form in ("List", "Tuple", "Slice", "Starred"))
        items = [item for each in written_out for item in each.args]
        return [each for each in dict.fromkeys([*given, *items]) if each and each.kind != "unknown"]

    @cached_property
    def names(self) -> dict[str, Any]:
        call, args = self.call, [*self.args, None, None]
        earlier = (each for each in reversed(origins.upstream(self.operands)) if each.event.layer)
        entered = [*earlier, *filter(None, [self.in_layer])]
        return {
            "call": call,
            "calls": self.calls,
            "TAB": "\t",
            "message": self.message,
            "receiver": call.receiver,
            "args": self.args,
            "operands": self.operands,
            "layer": self.in_layer and self.in_layer.layer,
            "first_layer": entered[0].layer if entered else None,
            "model_input": next((each for start in (*self.running[:1], *entered) for each in start.links), None),
            "input": args[0] or call.keywords.get("input") or next(iter(call.keywords.values()), None),
            "target": args[1] or call.keywords.get("target") or call.keywords.get("y"),
        }

    @cached_property
    def functions(self) -> dict[str, Callable[..., Any]]:
        named: tuple[Any, ...] = (*_BUILTINS, *_MEANS, self.every, self.calls_to, first)
        return {each.__name__: each for each in named}

    def every(self, *forms: str) -> list[Value]:
        """The script's code of those forms, what ran last coming first."""
        nodes = (node for node in self.trace.parents if isinstance(node, Node) and type(node).__name__ in forms)
        return sorted(map(self.trace.at, nodes), key=lambda value: -value.event.order)

    def calls_to(self, *names: str) -> list[Value]:
        return [each for each in self.every("Call") if each.function in names]


def first(values: list[Any]) -> Any:
    return values[0] if values else None


def scene_of(run: Run, is_own: Callable[[int], bool]) -> Scene | None:
    account, tree = account_in(run), parse(run.script)
    if not account or not tree:
        return None
    trace = Trace(run.script, tree, account, is_own)
    calls = [each for each in trace.numbered(*account.failed) if each.node]
    return Scene(trace, calls, run.failures[0].message if run.failures else "") if calls else None
