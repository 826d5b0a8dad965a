"""The account of a traced run: the operations that failed, and the events that led to them."""

from __future__ import annotations

import ast
import json
import time
import warnings
from collections import Counter, deque
from typing import Any

from . import details
from .events import Event
from .recorder import Recorder
from .sites import Site

MAX_CHARACTERS = 300_000

_MAX_EVENTS = 1500
_MAX_ROUNDS = 6
_MAY_BE_EMPTY = ("shape", "value", "label", "length", "min", "max", "is_leaf")
_SECONDS_FOR_DETAILS = 3


def progress_of(recorder: Recorder) -> dict[str, Any]:
    """`ran` has the lines of the statements that were evaluated."""
    ran = sorted({site.statement.node.lineno for site in recorder.latest})
    return {"ran": ran, "statements": recorder.statements, "layers": recorder.layers.count}


def account_of(recorder: Recorder, lines: list[int]) -> dict[str, Any]:
    """`lines` are those that the script's frames are at, the outermost first."""
    failed = _failed_operations(recorder, lines)
    running, passed = recorder.layers.running, recorder.layers.passed
    others = sorted(recorder.latest.values(), key=lambda event: -event.order)
    events = _reached([*failed, *running], [*passed, *others], recorder)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        records = _Records(recorder, events, failed).all()
    orders = {"failed": failed, "running": running, "passed": passed}
    return {**{name: [each.order for each in found] for name, found in orders.items()}, "events": records}


def _failed_operations(recorder: Recorder, lines: list[int]) -> list[Event]:
    """For each of the script's frames, the innermost first: what had all its operands, and gave no value."""
    operations: dict[Site, Event] = {}
    for line in reversed(lines):
        site = _unfinished(recorder, line, operations)
        if site:
            event = Event(site, -1 - len(operations), None)
            event.parts = recorder.parts_of(site)
            # Those of an earlier round of a loop are older than the operation's first.
            start = next((each.order for each in event.parts if isinstance(site.node, ast.Call)), 0)
            event.parts = [each for each in event.parts if each.order >= start]
            operations[site] = event
    for site, event in operations.items():
        loop = next((each for each in recorder.open_loops if each.parts[0].parent is site), None)
        event.inputs = recorder.returns_during(loop or site)
    return list(operations.values())


def _unfinished(recorder: Recorder, line: int, taken: dict[Site, Event]) -> Site | None:
    def spans(site: Site) -> bool:
        return bool(site.node.lineno <= line <= site.node.end_lineno)

    loop = next((each for each in recorder.open_loops[::-1] if spans(each.parts[0].statement)), None)
    statements = [site for site in recorder.sites if site.parent is None and site.parts and spans(site)]
    statement = statements[-1].parts[0].statement if statements else None
    done = [event for site, event in recorder.latest.items() if site.parent and site.statement is statement]
    last = max(done, key=lambda event: event.order, default=None)
    site = last.site.parent if last and last.site else None
    if loop and loop.parts[0].statement is statement and loop not in taken:
        site = loop.parts[0].parent
    while site in taken:
        site = site and site.parent
    return site


def _reached(first: list[Event], then: list[Event], recorder: Recorder) -> list[Event]:
    """All that the `first` came from, the nearest first, and then the others for as long as there is room."""
    reached: dict[int, Event] = {}
    rounds: Counter[Site | None] = Counter()
    queue, later = deque(first), deque(then)
    while (queue or later) and len(reached) < _MAX_EVENTS:
        event = queue.popleft() if queue else later.popleft()
        if event.order in reached or event.brief["kind"] == "module":
            continue
        # A value that a loop carries has an event for each round, and the latest few say all.
        if event.site and rounds[event.site] >= _MAX_ROUNDS:
            continue
        rounds[event.site] += 1
        reached[event.order] = event
        links = [event.source, event.layer, *event.parts, *event.inputs, *_stored_in(event, recorder).values()]
        queue.extend(filter(None, links))
    return list(reached.values())


def _stored_in(event: Event, recorder: Recorder) -> dict[str, Event]:
    if event.brief["kind"] != "frame":
        return {}
    labels = [each["label"] for each in event.brief["columns"] if (event.identity, each["label"]) in recorder.cells]
    return {str(label): recorder.cells[event.identity, label] for label in labels}


class _Records:
    def __init__(self, recorder: Recorder, events: list[Event], failed: list[Event]) -> None:
        self._recorder = recorder
        self._events = events
        self._deadline = time.monotonic() + _SECONDS_FOR_DETAILS
        self._details: dict[int, dict[str, Any]] = {}
        parts = [part for operation in failed[:1] for part in operation.parts]
        self._operands = {each.order for part in parts for each in (part, *part.parts)}
        self._lacks_an_attribute = parts if failed and isinstance(failed[0].site.node, ast.Attribute) else []  # type: ignore[union-attr]

    def all(self) -> list[dict[str, Any]]:
        records, room = [], MAX_CHARACTERS
        for event in self._events:
            record = {name: part for name, part in self._record(event).items() if part or name in _MAY_BE_EMPTY}
            room -= len(json.dumps(record)) + 2
            if room < 0:
                break
            records.append(record)
        return records

    def _record(self, event: Event) -> dict[str, Any]:
        site = event.site
        return {
            **event.brief,
            **self._closer_look(event),
            "order": event.order,
            "span": site and site.span,
            "is_statement": site and isinstance(site.node, ast.stmt),
            "varied": site in self._recorder.varied,
            "source": event.source and event.source.order,
            "layer": event.layer and event.layer.order,
            "parts": [each.order for each in event.parts],
            "inputs": [each.order for each in event.inputs],
            "stored": {label: each.order for label, each in _stored_in(event, self._recorder).items()},
        }

    def _closer_look(self, event: Event) -> dict[str, Any]:
        if time.monotonic() > self._deadline:
            return {}
        seen: dict[str, Any] = {}
        callee = event.part(getattr(event.site and event.site.node, "func", None))
        if callee and (event.brief["kind"] in ("layer", "estimator", "data", "none") or event.order < 0):
            latest = self._recorder.latest.get(callee.site) if callee.site else None
            seen["parameters"] = details.parameters(latest.value if latest else None)
        if event.value is None:
            return seen
        if event.identity not in self._details:
            self._details[event.identity] = details.details(event.value, event.brief["kind"])
        seen.update(self._details[event.identity])
        # A table may have gained columns since.
        if len(seen.get("columns", ())) != len(event.brief.get("columns", seen.get("columns", ()))):
            del seen["columns"]
        if event.order in self._operands and event.brief["kind"] == "layer":
            seen.update(details.state_of(event.value))
        if event in self._lacks_an_attribute:
            seen["names"] = details.attribute_names(event.value)
        return seen
