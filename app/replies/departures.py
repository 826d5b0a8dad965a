"""The sentences that say where a run departs from the report: repairs to the script, and other versions."""

import shlex
from collections.abc import Iterable, Sequence

from app.replies.phrases import code, listing

CLEANED = "Removed prompts, magics, output or damage from the paste"
HISTORY = "Gave earlier results the names that a prompt gives them, such as `_`"
PORTED = "Turned Python 2's `print` statements into calls"
INDENTED = "Guessed the indentation, which the paste had damaged"
GLOO = "Used the `gloo` back end, which runs on the CPU, in place of `nccl`"
DISPLAYED = "Displayed the result, as a notebook or a window does"
HEADLESS = "Switched Matplotlib to the `Agg` back end, which needs no screen"
WARNINGS_SHOWN = "Turned on the warnings that Python hides by default"
RAISED = "Raised the error that the script catches and prints"
AWAITED = "Ran top-level `await` on an event loop, as a notebook does"
OTHER_ERRORS_LEFT_OUT = "Left out the statements that fail with other errors"
FORCED = "The stated versions conflict with what the packages declare; they were installed all the same."


def imports_added(statements: Iterable[str]) -> str:
    return f"Added {listing(map(code, statements))}"


def from_the_traceback(statements: Iterable[str]) -> str:
    return f"Added {listing(map(code, statements))}, which the traceback shows"


def customary(statements: Iterable[str]) -> str:
    return f"Assumed {listing(map(code, statements))}"


def paths_moved(names: Iterable[str]) -> str:
    return f"Pointed the script at the report's {listing(dict.fromkeys(map(code, names)))}"


def started(words: Sequence[str], *, typed: bool) -> str:
    given = [*[f"the arguments of {code(shlex.join(words))}"] * bool(words), *["the input that the post shows"] * typed]
    return f"Gave the script {listing(given)}"


def launched(processes: int) -> str:
    return f"Started the script with `torchrun`, in {processes} {'process' if processes == 1 else 'processes'}"


def command_run(words: Sequence[str]) -> str:
    shown = shlex.join(["python", *words] if words[0] == "-m" else words)
    return f"The script is ours. It only runs your command, {code(shown)}, beside your files."


def rebuilt(names: Iterable[str]) -> str:
    return f"Rebuilt {listing(map(code, names))} from what the post prints"


def made_up(names: Iterable[str]) -> str:
    return f"Made up {listing(map(code, names))}, with random values in shapes that fit the post"


def set_up(package: str) -> str:
    return f"Set up {package} with its smallest configuration"


def imports_removed(statements: Iterable[str]) -> str:
    return f"Removed {listing(map(code, statements))}, which the script does not need"


def data_stood_in(names: Iterable[str]) -> str:
    return f"Stood in random data for {listing(names)}"


def values_shown(names: Iterable[str]) -> str:
    return f"Showed the value of {listing(dict.fromkeys(map(code, names)))}"


def folder_made(folder: str) -> str:
    return f"Made the folder {code(folder)}, which the script writes to"


def repeated(times: int) -> str:
    return f"Repeated the timed code {times} times, so that it takes long enough to compare"


def also_installed(requirement: str) -> str:
    return f"Installed {code(requirement)} as well, which the run asked for."


def left_out(refusal: str) -> str:
    return f"{refusal} It was left out."


def left_out_of_the_matrix(refusal: str) -> str:
    return f"{refusal} It was left out of the matrix."


def approximated(sentence: str) -> str:
    return f"The simulation of CUDA noted: {code(sentence, 200)}"


def python_unavailable(stated: str, used: str) -> str:
    return f"Python {stated} is not available here; ran on {used}."


def python_unresolved(stated: str, used: str) -> str:
    return f"The packages do not resolve for Python {stated}; ran on {used}."


def no_wheel(release: str, python: str, used: str) -> str:
    """`used` is another Python, or another release."""
    return f"{release} has no wheel for Python {python}; ran on {used}."


def no_such_release(package: str, stated: str, used: str) -> str:
    cause = "is a development version, which is not" if "dev" in stated else "does not exist"
    return f"{package} {code(stated)} {cause} on the package index; ran on {used}."


def set_up_differs(system: str | None, assumed: Sequence[str]) -> list[str]:
    """`system` is the reporter's, and `assumed` are releases that were chosen because the report names none."""
    sentences = [f"The run was on Linux, and the report is from {system}."] if system not in (None, "Linux") else []
    if assumed:
        were = (
            "was assumed, as the report names no version of it"
            if len(assumed) == 1
            else "were assumed, as the report names no versions of them"
        )
        sentences.append(f"{listing(assumed)} {were}.")
    return sentences
