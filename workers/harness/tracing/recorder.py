"""What the rewritten script calls. It links each value to the events that it came from."""

from __future__ import annotations

import ast
import itertools
import threading
from typing import Any, Iterable, Iterator

from .events import Event
from .layers import Layers
from .sites import Instrumenter, Path, Site, Slot, index_of

_COLLECTING = ("append", "extend", "add", "insert")
_MAX_CELLS = 5000
_MAX_RETURNS = 6


class Call:
    """A call or a step of a loop that is under way. `returns` are what the script's functions gave during it."""

    def __init__(self, site: Site, order: int) -> None:
        self.site = site
        self.order = order
        self.returns: dict[Site | None, Event] = {}


class Recorder:
    """`latest` has each site's last event. `varied` are the sites that gave values of more than one form."""

    def __init__(self, script: Instrumenter) -> None:
        self.sites = script.sites
        self.latest: dict[Site, Event] = {}
        self.varied: set[Site] = set()
        self.cells: dict[tuple[int, object], Event] = {}
        self.statements = 0
        self.layers = Layers(self._event, self._event_for)
        self._functions = script.functions
        self._thread = threading.get_ident()
        self._orders = itertools.count(1)
        self._calls: list[Call] = []
        self._slots: dict[Slot, tuple[Event, Path]] = {}
        self._named: dict[str, Event] = {}

    def saw(self, number: int, value: Any) -> Any:
        if threading.get_ident() != self._thread:
            return value
        site = self.sites[number]
        event = self._event(value, site)
        event.parts = self.parts_of(site)
        self._trace_back(event, site, value)
        self._keep(site, event)
        if site.parent and getattr(site.parent.node, "func", None) is site.node:
            self._calls.append(Call(site.parent, event.order))
        if site.is_returned and self._calls and len(self._calls[-1].returns) < _MAX_RETURNS:
            self._calls[-1].returns[site] = event
        return value

    def enters(self, number: int, *values: Any) -> None:
        if threading.get_ident() != self._thread:
            return
        function = self._functions[number]
        names = function.parameters
        offset = int(names[:1] in (["self"], ["cls"]))
        for position, (name, value) in enumerate(zip(names, values)):
            default = self.latest.get(function.defaults[name]) if name in function.defaults else None
            found = self._argument(name, position - offset, value, default)
            self._slots[function.scope, name] = (found or self._event_for(value), ())

    def items(self, number: int, iterable: Iterable[Any]) -> Iterable[Any]:
        return self._items(self.sites[number], iter(iterable)) if threading.get_ident() == self._thread else iterable

    def parts_of(self, site: Site) -> list[Event]:
        """Those that were evaluated since the site's own last event."""
        since = self.latest[site].order if site in self.latest else 0
        return [self.latest[each] for each in site.parts if each in self.latest and self.latest[each].order > since]

    def returns_during(self, site: Site) -> list[Event]:
        """Ends the call, with any that an exception left open above it."""
        for depth in range(len(self._calls) - 1, -1, -1):
            if self._calls[depth].site is site:
                returns = list(self._calls[depth].returns.values())
                del self._calls[depth:]
                return returns
        return []

    @property
    def open_loops(self) -> list[Site]:
        return [call.site for call in self._calls if not isinstance(call.site.node, ast.Call)]

    def _items(self, site: Site, iterator: Iterator[Any]) -> Iterator[Any]:
        iterable = self.latest.get(site.parts[0])
        while True:
            self._calls.append(Call(site, 0))
            try:
                item = next(iterator)
            except StopIteration:
                self.returns_during(site)
                return
            event = self._event(item, site)
            for each in (*self.returns_during(site), iterable):
                event.comes_from(each)
            self._keep(site, event)
            yield item

    def _event(self, value: Any, site: Site | None = None) -> Event:
        return Event(site, next(self._orders), value)

    def _event_for(self, value: Any) -> Event:
        """For a value that a library hands on: the event that last gave it, if that was in the call under way."""
        call = self._calls[-1] if self._calls else None
        near = [*self.parts_of(call.site), *call.returns.values(), *self.layers.at_hand] if call else []
        within = [part for each in near for part in each.first.parts if each.brief["kind"] in ("tuple", "list")]
        return next((each for each in (*near, *within) if each.identity == id(value)), None) or self._event(value)

    def _argument(self, name: str, position: int, value: Any, default: Event | None) -> Event | None:
        """Equal numbers are one object, so the name and the position count before the identity does."""
        call = self._calls[-1].site if self._calls else None
        written = []
        if call and isinstance(call.node, ast.Call):
            written = [each.value for each in call.node.keywords if each.arg == name]
            written += call.node.args[position : position + 1]
        sites = [call.part(node) for node in written if call]
        events = [*(self.latest.get(site) for site in sites if site), default]
        return next((each for each in events if each and each.identity == id(value)), None)

    def _trace_back(self, event: Event, site: Site, value: Any) -> None:
        node = site.node
        if isinstance(node, ast.Name):
            held = next((self._slots[slot] for slot in site.slots if slot in self._slots), None)
            event.comes_from(held and held[0].element(held[1]))
        elif isinstance(node, ast.Attribute):
            owner, named = event.part(node.value), self._named.get(node.attr)
            stored = self.cells.get((owner.identity, node.attr)) if owner else None
            event.comes_from(stored or (named if named and named.identity == event.identity else None))
        elif isinstance(node, ast.Subscript):
            self._trace_item(event, event.part(node.value), event.part(index_of(node)))
        elif isinstance(node, ast.Call):
            self._trace_call(event, site, value)
        elif isinstance(node, (ast.IfExp, ast.BoolOp)):
            event.comes_from(max(event.parts, key=lambda each: each.order, default=None))
        elif isinstance(node, ast.Dict):
            for key, item in zip(map(event.part, node.keys), map(event.part, node.values)):
                self._store(event, key and key.brief.get("value"), item)
        if isinstance(value, (list, set)) and (event.identity, ...) in self.cells:
            event.inputs.append(self.cells[event.identity, ...])

    def _trace_item(self, event: Event, owner: Event | None, key: Event | None) -> None:
        index = key.brief.get("value") if key else None
        if owner and (owner.identity, index) in self.cells:
            event.comes_from(self.cells[owner.identity, index])
        elif owner and isinstance(index, int) and owner.brief["kind"] in ("tuple", "list"):
            event.comes_from(owner.element((index % max(1, owner.brief["length"]),)))

    def _trace_call(self, event: Event, site: Site, value: Any) -> None:
        node = site.node
        for each in self.returns_during(site):
            event.comes_from(each)
        self.layers.called(event, value)
        for keyword in node.keywords:
            given = event.part(keyword.value)
            if keyword.arg and given:
                self._named[keyword.arg] = given
        method = event.part(node.func)
        if method and method.parts and getattr(node.func, "attr", None) in _COLLECTING:
            self._store(method.parts[0], ..., event.parts[-1])

    def _keep(self, site: Site, event: Event) -> None:
        earlier = self.latest.get(site)
        if earlier and earlier.brief["kind"] != "layer":
            earlier.value = None
        if earlier and _form(earlier) != _form(event):
            self.varied.add(site)
        self.latest[site] = event
        self.statements += site.parent is not None and site.parent.parent is None and site is site.parent.parts[0]
        for slot, path in site.binds:
            self._slots[slot] = (event, path)
            self._named[slot[1]] = event
        if site.stores:
            owner, key, value = site.stores
            name = self.latest[key].brief.get("value") if isinstance(key, Site) else key
            self._store(self.latest[owner], name, self.latest.get(value))

    def _store(self, owner: Event, key: object, value: Event | None) -> None:
        if key is not None and value:
            if len(self.cells) >= _MAX_CELLS:
                del self.cells[next(iter(self.cells))]
            self.cells[owner.identity, key] = value


def _form(event: Event) -> tuple[object, ...]:
    brief = event.brief
    return brief["type"], brief.get("value"), brief.get("dtype"), len(brief.get("shape", ()))
