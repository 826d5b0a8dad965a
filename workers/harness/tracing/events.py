"""One evaluation of one expression."""

from __future__ import annotations

import ast
from typing import Any

from . import values
from .sites import Path, Site


class Event:
    """`source` is the event that the very same value came from, and `inputs` are those that it was made from.

    `parts` are the events of the expressions directly within it. The output of a layer has no site, and `layer` is
    the event that made that layer. `value` is held only while the event is its site's latest, except for a layer.
    """

    __slots__ = ("brief", "identity", "inputs", "layer", "order", "parts", "site", "source", "value")

    def __init__(self, site: Site | None, order: int, value: Any) -> None:
        self.site = site
        self.order = order
        self.identity = id(value)
        self.brief = values.brief(value)
        self.value = values.to_hold(value, self.brief["kind"])
        self.parts: list[Event] = []
        self.inputs: list[Event] = []
        self.source: Event | None = None
        self.layer: Event | None = None

    def comes_from(self, other: Event | None) -> None:
        if other and other.identity == self.identity and other.brief["type"] == self.brief["type"]:
            self.source = self.source or other
        elif other:
            self.inputs.append(other)

    @property
    def first(self) -> Event:
        event = self
        while event.source:
            event = event.source
        return event

    def part(self, node: ast.AST | None) -> Event | None:
        return next((each for each in self.parts if each.site and each.site.node is node), None)

    def element(self, path: Path) -> Event:
        """The part of a tuple or a list that was written out, as far as the path can be followed."""
        event = self
        for index in path:
            written = next((each for each in (event.first, *event.first.inputs) if _is_written_out(each, index)), None)
            if written is None:
                break
            event = written.parts[index]
        return event


def _is_written_out(event: Event, index: int) -> bool:
    node = event.site and event.site.node
    return isinstance(node, (ast.Tuple, ast.List)) and isinstance(node.ctx, ast.Load) and index < len(event.parts)
