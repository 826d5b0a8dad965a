"""Runs a file as `python script.py` would, and writes the account of its values."""

from __future__ import annotations

import builtins
import contextlib
import sys
import traceback
import warnings
from typing import Any, Iterable

from .. import failures, script
from ..results import Results
from .account import account_of, progress_of
from .recorder import Recorder
from .sites import RECORDER, Instrumenter

# A loss that broadcasts its target only warns, and then computes nonsense.
_BROADCAST = "Using a target size"


def run(path: str, results: Results) -> None:
    """The account is of the error. Without one, it is of the first loss that broadcast its target, if any did."""
    # Python 3.7 does not know where an expression ends.
    if sys.version_info[:2] == (3, 7):
        script.run(path)
        return
    namespace, instrumenter = script.become_main(path), Instrumenter()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code = compile(instrumenter.rewrite(script.read(path), path), path, "exec", dont_inherit=True)
    recorder, show = Recorder(instrumenter), warnings.showwarning
    account: dict[str, Any] = {}

    def take_account(frames: Iterable[tuple[Any, int]]) -> None:
        # The script's own error matters more than its account.
        with contextlib.suppress(Exception):
            account.update(account_of(recorder, [line for frame, line in frames if frame.f_code.co_filename == path]))

    def notice(message: Any, *arguments: Any, **options: Any) -> None:
        if not account and str(message).startswith(_BROADCAST):
            take_account(list(traceback.walk_stack(sys._getframe()))[::-1])
        show(message, *arguments, **options)

    setattr(builtins, RECORDER, recorder)
    warnings.showwarning = notice
    try:
        exec(code, namespace)
    except BaseException as error:
        if not failures.is_clean_exit(error):
            take_account(traceback.walk_tb(error.__traceback__))
        raise
    finally:
        if results.in_first_process:
            results.write(trace={**account, **progress_of(recorder)})
