"""Runs variants of a script in one process, to find which of them raise a given error."""

from __future__ import annotations

import contextlib
import io
import json
import re
import signal
import time
import warnings

from .names import MARK

_SECONDS = 15
_SECONDS_EACH = 2
_MAX_TOLD = 20


def try_all(script: str, variants: list[dict[int, str]], numbers: list[str]) -> None:
    """Each variant replaces lines by their index. Prints the first to give each error that has all the `numbers`."""
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    warnings.simplefilter("ignore")
    errors: dict[tuple[str, str], int] = {}
    deadline = None
    for index, variant in enumerate(variants):
        lines = [variant.get(number, line) for number, line in enumerate(script.split("\n"))]
        # The first also has to import the libraries.
        error = _error_of("\n".join(lines), _SECONDS_EACH if deadline else _SECONDS)
        deadline = deadline or time.monotonic() + _SECONDS
        message = str(error).strip().partition("\n")[0][:500]
        if error is not None and set(numbers) <= set(re.findall(r"\d+", message)):
            errors.setdefault((type(error).__name__, message), index)
        if len(errors) >= _MAX_TOLD or time.monotonic() > deadline:
            break
    print(MARK + json.dumps({"raised": [[index, *error] for error, index in errors.items()]}))


def _error_of(script: str, seconds: int) -> Exception | None:
    signal.alarm(seconds)
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(KeyboardInterrupt, SystemExit):
            exec(compile(script, "script.py", "exec", dont_inherit=True), {"__name__": "__main__"})
    except Exception as error:
        return error
    finally:
        signal.alarm(0)
    return None
