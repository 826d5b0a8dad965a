"""The part that the GPU plays in a failure."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import TypeAdapter, ValidationError

from app.domain.reading import Reading
from app.domain.run import Device, Purpose, Run
from app.replies.phrases import code
from app.source.imports import imports_of
from app.source.tracebacks import failing_line
from workers.environments.torch_builds import TORCH_FAMILY
from workers.investigation.baseline import Baseline
from workers.investigation.gpu.mistakes import Diagnosis, Misplaced, diagnose, uses_cuda
from workers.investigation.reproduce.reproduction import Reproduction
from workers.investigation.running.runner import Runner
from workers.investigation.symptoms.raises import Raises
from workers.investigation.symptoms.symptom import Presence
from workers.lab.protocol import Lab

_NOT_RELATED = "It is not related to the GPU: it fails in the same way on the CPU alone."

_GPU_ONLY = ("cupy.", "cupyx.", "cudf.", "cuml.", "cuquantum.", "pycuda.", "numba.cuda.", "triton.")
_NAMES_THE_GPU = re.compile(r"(?i)\b(?:cuda|gpu)\b")
_MISPLACED = TypeAdapter(list[Misplaced])


@dataclass(frozen=True)
class DevicePart:
    """`reproduction` says what part the device plays, and `start` is the baseline from which to search releases."""

    reproduction: Reproduction
    start: Baseline
    mistake: Diagnosis | None = None


def examine_device(runner: Runner, reproduction: Reproduction) -> DevicePart:
    baseline = reproduction.baseline
    assert baseline

    def saying(sentence: str | None) -> Reproduction:
        return replace(reproduction, reason=f"{reproduction.reason} {sentence}") if sentence else reproduction

    if baseline.run.device is Device.CPU or not isinstance(baseline.symptom, Raises):
        return DevicePart(reproduction, baseline)
    if mistake := _device_mistake(runner, baseline):
        narrowed = replace(baseline, suspects=_suspects_of_a_mistake(baseline))
        return DevicePart(saying(baseline.own_lines.in_sentence(mistake.sentence)), narrowed, mistake)
    if _asks_for_a_card(baseline.run):
        return DevicePart(reproduction, baseline)
    if moved := _moved_to_the_cpu(runner, baseline):
        return DevicePart(saying(_NOT_RELATED), moved)
    return DevicePart(saying(_without_the_gpu(runner, baseline)), baseline)


def wants_a_gpu(reading: Reading) -> bool:
    return any(_uses_torch_on_cuda(script.code) or _needs_a_card(script.code) for script in reading.scripts[:3])


def device_for(script: str, lab: Lab) -> Device:
    if _uses_torch_on_cuda(script):
        return Device.CUDA if lab.has_gpu else Device.SIMULATED_CUDA
    return Device.CUDA if lab.has_gpu and _needs_a_card(script) else Device.CPU


def names_a_card(script: str) -> bool:
    """Whether it asks for one without looking whether there is any."""
    return "is_available" not in script and bool(_NAMES_THE_GPU.search(script))


def _uses_torch_on_cuda(script: str) -> bool:
    """A pasted script may have left out its imports."""
    return uses_cuda(f"import torch\n{script}" if re.search(r"\b(?:torch|nn)\.\w", script) else script)


def _needs_a_card(script: str) -> bool:
    return any(f"{each.module}.".startswith(_GPU_ONLY) for each in imports_of(script))


def _device_mistake(runner: Runner, baseline: Baseline) -> Diagnosis | None:
    """Only the simulation knows where each tensor was made, so a run on a real card is repeated under it."""
    run = baseline.run
    if run.device is Device.CUDA and _uses_torch_on_cuda(run.script):
        run = runner.run(replace(baseline.experiment, device=Device.SIMULATED_CUDA), run.lock, Purpose.INSPECT)
    return diagnosis_in(run) if baseline.judge(run) is Presence.PRESENT else None


def diagnosis_in(run: Run) -> Diagnosis | None:
    if run.device is not Device.SIMULATED_CUDA or not run.failure:
        return None
    with suppress(ValidationError):
        return diagnose(run.script, run.failure, _MISPLACED.validate_json(run.misplaced or "[]"))
    return None


def _suspects_of_a_mistake(baseline: Baseline) -> tuple[str, ...]:
    """Every release of torch has CUDA's rules, so only a library that called it can be to blame."""
    frames = baseline.run.failure.library_frames if baseline.run.failure else ()
    callers = {frame.package for frame in frames}.difference(TORCH_FAMILY)
    return tuple(name for name in baseline.suspects if name in callers)


def _asks_for_a_card(run: Run) -> bool:
    """A check that wants a card's tensor fails on the CPU too, and yet is about the GPU."""
    if not run.failure or "device-side assert" in run.failure.message:
        return False
    return bool(_NAMES_THE_GPU.search(run.failure.message)) or "is_cuda" in failing_line(run.script, run.failure)


def _moved_to_the_cpu(runner: Runner, baseline: Baseline) -> Baseline | None:
    """A script that chooses its device, and fails alike on the CPU, can be searched there with no change.

    That needs no card, and keeps other releases' own trouble with devices out of the search.
    """
    if "is_available" not in baseline.run.script:
        return None
    experiment = replace(baseline.experiment, device=Device.CPU)
    run = runner.run(experiment, baseline.run.lock, Purpose.CONFIRM)
    return replace(baseline, experiment=experiment, run=run) if baseline.judge(run) is Presence.PRESENT else None


def _without_the_gpu(runner: Runner, baseline: Baseline) -> str | None:
    """Says how the same line fails on the CPU alone, with every mention of CUDA taken out, if it does."""
    script = re.sub(r"\.cuda\([^()]*\)", ".cpu()", baseline.run.script)
    script = re.sub(r"""(["'])cuda(?::\d+)?\1""", r"\1cpu\1", script)
    run = runner.run(
        replace(baseline.experiment.with_script(script), device=Device.CPU), baseline.run.lock, Purpose.CONFIRM
    )
    if baseline.judge(run) is Presence.PRESENT:
        return _NOT_RELATED
    # A kernel's assert hides the message that the CPU gives.
    if run.failure and baseline.judge(run) is Presence.ALTERED and "cuda" not in run.failure.message.lower():
        return f"On the CPU alone the same line fails too: {code(run.failure.headline)}."
    return None
