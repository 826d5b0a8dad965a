"""Follows a torch model's layers through global hooks, also where no line of the script calls them."""

from __future__ import annotations

import sys
from typing import Any, Callable

from .events import Event

_MAX_PASSED = 200


class Layers:
    """`running` has an event for each layer that has begun, and `passed` the outputs of the latest forward pass."""

    def __init__(self, new_event: Callable[[Any], Event], event_for: Callable[[Any], Event]) -> None:
        self.running: list[Event] = []
        self.passed: list[Event] = []
        self.count = 0
        self._new_event = new_event
        self._event_for = event_for
        self._made: dict[int, Event] = {}
        self._output: Event | None = None
        self._outermost: set[int] = set()

    @property
    def at_hand(self) -> list[Event]:
        """What a layer may be given next."""
        return [*filter(None, [self._output]), *(self.running[-1].inputs if self.running else ())]

    def called(self, call: Event, value: Any) -> None:
        """A call of the script has ended, and may have made a layer or run one."""
        if call.brief["kind"] == "layer":
            if not self._made:
                self._hook()
            self._made.setdefault(id(value), call)
        elif self._output and call.parts and self._output.order > call.parts[0].order:
            call.comes_from(self._output)

    def _hook(self) -> None:
        hooks = sys.modules["torch.nn.modules.module"]
        if hasattr(hooks, "register_module_forward_hook"):
            hooks.register_module_forward_pre_hook(self._begins)
            hooks.register_module_forward_hook(self._ends)

    def _begins(self, layer: Any, arguments: tuple[Any, ...]) -> None:
        if not self.running:
            if id(layer) in self._outermost:
                self.passed, self._outermost = [], set()
            self._outermost.add(id(layer))
        inputs = [self._event_for(each) for each in arguments]
        begun = self._new_event(None)
        begun.inputs = inputs
        begun.layer = self._made.setdefault(id(layer), self._new_event(layer))
        self.running.append(begun)

    def _ends(self, layer: Any, _arguments: Any, output: Any) -> None:
        made = self._made.get(id(layer))
        while self.running:
            begun = self.running.pop()
            if begun.layer is made:
                break
        else:
            return
        if type(layer).__module__ != "__main__" and type(layer).__name__ != "Sequential":
            self.count += 1
            self._output = event = self._new_event(output)
            event.inputs, event.layer = begun.inputs, made
            # A composite layer that the script made stands for the layers within it.
            if made and made.site:
                self.passed = [each for each in self.passed if each.order < begun.order or _is_own(each)]
            if not any(each.order > begun.order for each in self.passed):
                self.passed = [*self.passed[-_MAX_PASSED:], event]


def _is_own(output: Event) -> bool:
    return bool(output.layer and output.layer.site)
