"""A matcher that loads its examples and its encoder in a second process, while this one gets to the first run."""

import os
import pickle
import signal
import threading
from contextlib import suppress
from typing import IO, Any

from app.domain.advice import Advice
from app.domain.failure import Failure
from app.domain.reading import StatedEnvironment
from app.matching import Matcher


class ForkedMatcher(Matcher):
    """Until `begin` has forked, and whenever the child fails, it is an ordinary matcher."""

    _child: "_Child | None" = None

    def begin(self, failure: Failure, environment: StatedEnvironment) -> bool:
        """Whether the advice on that failure is now being worked out. A process with threads cannot fork safely."""
        if threading.active_count() > 1 or self.advise_quickly(failure, environment):
            return False
        with suppress(OSError):
            self._child = _Child(self, failure, environment)
        return self._child is not None

    def advise(self, failure: Failure, environment: StatedEnvironment) -> Advice:
        if child := self._child:
            advice = self.advise_quickly(failure, environment) or child.ask(failure, environment)
            if advice:
                return advice
        return super().advise(failure, environment)

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.end()


class _Child:
    """It ends by itself once its parent's end of the pipe is closed."""

    def __init__(self, matcher: Matcher, *first: object) -> None:
        self._lock = threading.Lock()
        (questions, to_child), (answers, to_parent) = os.pipe(), os.pipe()
        self._pid = os.fork()
        for other_end in (questions, to_parent) if self._pid else (to_child, answers):
            os.close(other_end)
        if not self._pid:
            try:
                _serve(matcher, first, os.fdopen(questions, "rb"), os.fdopen(to_parent, "wb"))
            finally:
                os._exit(0)
        self._questions, self._answers = os.fdopen(to_child, "wb"), os.fdopen(answers, "rb")
        self._known: dict[str, Advice] = {}

    def ask(self, *question: object) -> Advice | None:
        with self._lock, suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            if repr(question) not in self._known:
                _send(question, self._questions)
                self._known[repr(question)] = pickle.load(self._answers)
            return self._known[repr(question)]
        return None

    def end(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        for pipe in (self._questions, self._answers):
            with suppress(OSError):
                pipe.close()


def _serve(matcher: Matcher, first: tuple[Any, ...], questions: IO[bytes], answers: IO[bytes]) -> None:
    ready = {repr(first): matcher.advise(*first)}
    while question := pickle.load(questions):
        _send(ready.get(repr(question)) or matcher.advise(*question), answers)


def _send(value: object, pipe: IO[bytes]) -> None:
    pickle.dump(value, pipe)
    pipe.flush()
