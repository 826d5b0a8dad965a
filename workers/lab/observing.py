"""Turns what came out of the sandbox into an observation. The script can forge any of it."""

import json
import signal
from collections.abc import Sequence
from dataclasses import replace

from app import intake
from app.domain.errors import ServiceFault
from app.domain.failure import Failure, Frame
from app.domain.observed import Ending, Figure, RanTest, Step
from app.domain.program import SCRIPT_NAME, Start
from app.domain.run import Observation
from workers.harness.cuda.findings import NeedsRealGpu
from workers.harness.results import STARTED
from workers.lab.records import ErrorRecord, Records, read_records
from workers.sandbox.protocol import WORK_DIR, Execution, Limit

NO_TESTS = Failure(None, "No tests were found")
ALL_SKIPPED = Failure(None, "All tests were skipped")

_SIGNAL_OFFSET = 128
_MAX_PRINTED = 5
_MAX_FAILURES = 20


def observe(execution: Execution, python: str, start: Start = Start.SCRIPT, name: str = SCRIPT_NAME) -> Observation:
    """`name` is the one that the script was saved under."""
    if not execution.stdout.startswith(STARTED) and not execution.exceeded and _interpreter_is_broken(execution):
        raise ServiceFault(f"Python {python} does not start in the sandbox: {execution.stderr.strip()[-300:]}")
    records = read_records(execution.stdout)
    script = f"{WORK_DIR}/{name}"
    steps = tuple(
        Step(step.line, step.end_line, step.printed, step.echo, _first(step.errors, script), step.seconds)
        for step in records.steps
    )
    tests = tuple(RanTest(test.name, _first(test.errors, script), test.skipped) for test in records.tests)
    parts: tuple[Step | RanTest, ...] = (*steps, *tests)
    survived = [part.failure for part in parts if part.failure]
    untested = start is Start.TESTS and all(test.skipped for test in tests)
    if start in (Start.SCRIPT, Start.TRACED) or (start is Start.SESSION and not steps):
        failures = _script_failures(execution, records, script)
    else:
        failures = _failures_in_order(execution, records, script, survived)
        if untested and not execution.exceeded and not execution.exit_code:
            failures.insert(0, ALL_SKIPPED if tests else NO_TESTS)
    return Observation(
        ending=_ending(execution, bool(survived) or untested),
        failures=tuple(failures),
        limit=execution.exceeded and execution.exceeded.value,
        output=execution.stderr,
        warned=tuple(dict.fromkeys(_failure(warning, script) for warning in records.warned)),
        warnings=tuple(records.end.warnings),
        steps=steps,
        tests=tests,
        figures=_figures(records.figures) if records.figures else (),
        misplaced=json.dumps(records.end.misplaced) if records.end.misplaced else "",
        approximated=tuple(records.end.approximated),
        trace=json.dumps(records.trace, separators=(",", ":")) if records.trace else "",
        seconds=max(0.0, execution.seconds - records.drawing),
    )


def _figures(encoded: Sequence[str]) -> tuple[Figure, ...]:
    # This loads Pillow, which most reports never need.
    from workers.lab.figures import read_figure

    return tuple(dict.fromkeys(filter(None, map(read_figure, encoded))))


def _ending(execution: Execution, failed: bool) -> Ending:
    if execution.exceeded:
        return Ending.TIMED_OUT if execution.exceeded is Limit.TIME else Ending.LIMIT_EXCEEDED
    return Ending.FAILED if execution.exit_code or failed else Ending.FINISHED


def _interpreter_is_broken(execution: Execution) -> bool:
    """A package's `.pth` file can also stop start-up, and that is the environment's failure, not ours."""
    return "site-packages" not in execution.stderr


def _script_failures(execution: Execution, records: Records, script: str) -> list[Failure]:
    raised = _chain(records.end.errors, script)
    printed = _printed(execution.stderr, script)
    if raised and raised[0].type != "SystemExit":
        return [*raised, *printed]
    if execution.exit_code > _SIGNAL_OFFSET and not raised:
        return [_crash(execution.exit_code - _SIGNAL_OFFSET, printed), *printed]
    if execution.exit_code:
        return [*printed, *raised, _exit(execution)]
    return printed


def _failures_in_order(execution: Execution, records: Records, script: str, survived: list[Failure]) -> list[Failure]:
    """Those of the steps or tests, then what ended the run, then their causes and any others that were printed."""
    raised = _chain(records.end.errors, script)
    failures = survived[:_MAX_FAILURES]
    if raised and raised[0].type == NeedsRealGpu.__name__:
        # What failed for want of a card is not the script's failure.
        failures.insert(0, raised[0])
    elif raised:
        failures += [] if raised[0] in failures else raised[:1]
    elif execution.exit_code > _SIGNAL_OFFSET:
        dump = execution.stderr[max(0, execution.stderr.rfind("Fatal Python error")) :]
        failures.append(_from_script_on(_crash(execution.exit_code - _SIGNAL_OFFSET, _printed(dump, script))))
    elif execution.exit_code and not (survived and execution.exit_code == 1):
        failures.append(_exit(execution))
    chains = [*(step.errors for step in records.steps), *(test.errors for test in records.tests)]
    causes = [*raised[1:], *_chain([error for chain in chains for error in chain[1:]][:_MAX_FAILURES], script)]
    # The tracebacks of all of these are in the output too.
    known = {failure.headline for failure in (*survived, *raised, *causes)}
    printed = [each for each in _printed(execution.stderr, script) if each.type and each.headline not in known]
    if records.tests:
        # A runner also prints tracebacks of its own, as when it refuses an option.
        printed = [each for each in printed if any(frame.file == SCRIPT_NAME for frame in each.frames)]
    return [*failures, *causes, *printed]


def _first(errors: Sequence[ErrorRecord], script: str) -> Failure | None:
    return _chain(errors[:1], script)[0] if errors else None


def _chain(errors: Sequence[ErrorRecord], script: str) -> list[Failure]:
    return [_renamed(intake.unwrap(_failure(error, script)), script) for error in errors]


def _printed(output: str, script: str) -> list[Failure]:
    """A thread, a child process or a test runner prints its traceback and lets the script go on."""
    if "most recent call" not in output:
        return []
    return [_renamed(failure, script) for failure in intake.read(output).failures[:_MAX_PRINTED]]


def _failure(error: ErrorRecord, script: str) -> Failure:
    frames = tuple(_frame(path, line, function, script) for path, line, function in error.frames)
    return Failure(error.type, error.message, frames, intake.failure_package(frames, error.module, error.message))


def _frame(path: str, line: int | None, function: str | None, script: str) -> Frame:
    """A file in the run's folder is the reporter's own, even in a folder that is named after a library."""
    if path.startswith(f"{WORK_DIR}/"):
        return Frame(SCRIPT_NAME if path == script else path, line, function)
    return intake.attribute_frame(path, line, function)


def _renamed(failure: Failure, script: str) -> Failure:
    frames = (Frame(SCRIPT_NAME, each.line, each.function) if each.file == script else each for each in failure.frames)
    return replace(failure, frames=tuple(frames))


def _from_script_on(crash: Failure) -> Failure:
    """A crash's dump also has the frames of the harness and of the test runner."""
    first = next((index for index, frame in enumerate(crash.frames) if frame.file == SCRIPT_NAME), 0)
    frames = crash.frames[first:]
    return replace(crash, frames=frames, package=intake.failure_package(frames, None, ""))


def _exit(execution: Execution) -> Failure:
    return Failure(None, f"Exited with status {execution.exit_code}")


def _crash(number: int, printed: list[Failure]) -> Failure:
    name = signal.strsignal(number) if number in signal.valid_signals() else None
    dump = next((failure for failure in printed if failure.type is None), Failure(None, ""))
    return Failure(None, name or f"Ended by signal {number}", dump.frames, dump.package)
