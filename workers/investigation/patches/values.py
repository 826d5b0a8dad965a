"""A traced run's values, each tied to the code of the script that gave it. Recipes are written in these terms."""

import ast
import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from app.replies.phrases import code
from app.source.spans import Span, slot, span_of
from workers.investigation.patches.records import Account, Description, Event

Node = ast.expr | ast.stmt

_DATA = ("tensor", "array", "frame", "series", "index", "groups", "sparse")
_MAX_NAME = 50


class Trace:
    """`is_own` tells the reporter's lines from those that a repair added."""

    def __init__(self, script: str, tree: ast.Module, account: Account, is_own: Callable[[int], bool]) -> None:
        self.script = script
        self.tree = tree
        self.account = account
        self.is_own = is_own
        self.parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
        nodes: dict[tuple[Span | None, bool], Node] = {
            (span_of(node), isinstance(node, ast.stmt)): node for node in self.parents if isinstance(node, Node)
        }
        events = sorted(account.events, key=lambda event: event.order)
        self.values = {each.order: Value(self, nodes.get((each.span, each.is_statement)), each) for each in events}
        self._latest = {value.node: value for value in self.values.values()}

    def at(self, node: Node) -> "Value":
        """The node's last value. Code that gave none has the kind `unknown`."""
        return self._latest.get(node) or Value(self, node, Event())

    def numbered(self, *orders: int | None) -> list["Value"]:
        return [self.values[order] for order in orders if order in self.values]


class Value:
    """Has the fields of a `Description` too. In new code it stands for its own code.

    The output of a layer that no line of the script called has no `node`.
    """

    def __init__(self, trace: Trace, node: Node | None, event: Event) -> None:
        self.trace = trace
        self.node = node
        self.event = event

    def __getattr__(self, name: str) -> Any:
        return getattr(self.event, name)

    def __str__(self) -> str:
        if self.node is None:
            raise LookupError("No code gave this value.")
        return slot(self.node)

    @property
    def ndim(self) -> int | None:
        return None if self.event.shape is None else len(self.event.shape)

    @property
    def size(self) -> int | None:
        return None if self.event.shape is None else math.prod(self.event.shape)

    @property
    def is_data(self) -> bool:
        return self.event.kind in _DATA

    @property
    def labels(self) -> list[Any]:
        """Of a table's columns, or of a dictionary's or a layer's entries."""
        return [each.label for each in self.event.columns or self.event.entries]

    def column(self, label: object) -> Description | None:
        return next((each for each in self.event.columns or self.event.entries if each.label == label), None)

    # Where it came from.

    @property
    def source(self) -> "Value | None":
        return next(iter(self.trace.numbered(self.event.source)), None)

    @property
    def layer(self) -> "Value | None":
        """For a layer's output, the call that made the layer."""
        orders = (each.event.layer for each in self.passes)
        return next(iter(self.trace.numbered(*orders)), None)

    @property
    def links(self) -> list["Value"]:
        """What it came from. A value that was only handed on does not depend on the object that held it."""
        event = self.event
        earlier = (event.source,) if self.source else event.parts
        return self.trace.numbered(*earlier, *event.inputs, *event.stored.values())

    @cached_property
    def passes(self) -> list["Value"]:
        """This value at each place that handed it on, back to where it was made."""
        chain = [self]
        while (source := chain[-1].source) and source not in chain:
            chain.append(source)
        return chain

    @property
    def made(self) -> "Value":
        """The code that made it."""
        return next((each for each in reversed(self.passes) if each.node), self)

    @property
    def latest(self) -> "Value":
        """What the same code gave the last time."""
        return self.trace.at(self.node) if self.node else self

    # Its code.

    @property
    def line(self) -> int:
        return self.node.lineno if self.node else 0

    @property
    def text(self) -> str:
        return (self.node and ast.get_source_segment(self.trace.script, self.node)) or ""

    @property
    def can_be_edited(self) -> bool:
        return self.node is not None and self.trace.is_own(self.line)

    @property
    def is_target(self) -> bool:
        """Whether it is what a loop or an assignment stores to."""
        return isinstance(getattr(self.node, "ctx", None), ast.Store)

    @property
    def name(self) -> str:
        """What the reporter calls it, as a code span."""
        return code(self.assigned_to.text if self.assigned_to else self.text, _MAX_NAME)

    @property
    def form(self) -> str:
        """The class of its node, such as `Call` or `BinOp`."""
        return type(self.node).__name__

    @property
    def operator(self) -> str:
        return type(getattr(self.node, "op", None) or next(iter(getattr(self.node, "ops", ())), None)).__name__

    @property
    def function(self) -> str | None:
        """The last name of what is called, or the attribute that is read."""
        node = self.node.func if isinstance(self.node, ast.Call) else self.node
        return getattr(node, "attr", None) or getattr(node, "id" if node is not self.node else "name", None)

    @property
    def callee(self) -> "Value | None":
        return self.part(self.node.func) if isinstance(self.node, ast.Call) else None

    @property
    def receiver(self) -> "Value | None":
        """What a method is called on, or an attribute or an item is taken from."""
        if callee := self.callee:
            return callee.receiver if isinstance(callee.node, ast.Attribute) else None
        return self.part(self.node.value) if isinstance(self.node, ast.Attribute | ast.Subscript) else None

    @property
    def args(self) -> list["Value"]:
        """A call's positional arguments, an operator's operands, an index's parts or a display's items."""
        return [self.part(node) for node in _operands(self.node)]

    @property
    def keywords(self) -> dict[str, "Value"]:
        given = self.node.keywords if isinstance(self.node, ast.Call) else []
        return {each.arg: self.part(each.value) for each in given if each.arg}

    def arg(self, name: str, position: int | None = None) -> "Value | None":
        """`position` is for functions whose parameters Python does not know."""
        parameters = self.event.parameters
        position = parameters.index(name) if name in parameters else position
        positional = self.args[position : position + 1] if position is not None else []
        return self.keywords.get(name) or next(iter(positional), None)

    def part(self, node: ast.expr) -> "Value":
        found = (each for each in self.trace.numbered(*self.event.parts) if each.node is node)
        return next(found, None) or self.trace.at(node)

    @property
    def parent(self) -> "Value | None":
        return next((self.trace.at(node) for node in self._around() if isinstance(node, Node)), None)

    @property
    def statement(self) -> "Value":
        nodes = (node for node in (self.node, *self._around()) if isinstance(node, ast.stmt))
        return next(map(self.trace.at, nodes), self)

    @property
    def assigned_to(self) -> "Value | None":
        match self.trace.parents.get(self.node) if self.node else None:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, value) if value is self.node:
                return self.trace.at(target)
        return None

    def within(self, *forms: str) -> list["Value"]:
        """The code of those forms around it, the innermost first."""
        around = (node for node in self._around() if isinstance(node, Node) and type(node).__name__ in forms)
        return list(map(self.trace.at, around))

    @property
    def scope(self) -> str | None:
        """The name of the function that it is in."""
        return next((each.function for each in self.within("FunctionDef")), None)

    def shares_a_function_with(self, other: "Value") -> bool:
        ours, theirs = ([each.node for each in value.within("FunctionDef")] for value in (self, other))
        return ours == theirs

    def _around(self) -> Iterator[ast.AST]:
        node: ast.AST | None = self.node
        while node and (node := self.trace.parents.get(node)):
            yield node


def _operands(node: Node | None) -> list[ast.expr]:
    match node:
        case ast.Call(args=operands) | ast.BoolOp(values=operands) | ast.Tuple(operands) | ast.List(operands):
            return operands
        case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right) | ast.Assign([left, *_], right):
            return [left, right]
        case ast.For(target, items):
            return [items, target]
        case ast.Compare(left, _, others):
            return [left, *others]
        case ast.Slice(lower, upper):
            return [each for each in (lower, upper) if each]
        case ast.Subscript(slice=ast.Tuple(operands)):
            return operands
        case ast.Subscript(slice=one) | ast.UnaryOp(operand=one) | ast.If(one) | ast.While(one):
            return [one]
        case ast.IfExp(test, body, otherwise):
            return [test, body, otherwise]
        case ast.Expr(one) | ast.Starred(one) | ast.Return(ast.expr() as one):
            return [one]
        case ast.Dict(values=operands):
            return operands
    return []
