"""A lab whose one environment is this virtual environment, in the real sandbox and with warm processes."""

from contextlib import nullcontext
from dataclasses import replace
from datetime import UTC, datetime

from app.domain.environment import Lock
from app.domain.program import Program, Start
from app.domain.reading import StatedEnvironment
from app.domain.run import Device, Purpose
from app.settings import Settings
from tests.harness.labs import command_for
from tests.investigation.cases import MemoryJournal
from workers.investigation.baseline import Baseline
from workers.investigation.bisect.variations import Variations
from workers.investigation.patches.mending import Mender
from workers.investigation.running.runner import Runner
from workers.investigation.running.trials import Experiment
from workers.investigation.symptoms.raises import Raises
from workers.lab.observing import observe
from workers.lab.records import RESULT_BYTES
from workers.lab.warm import WarmProcesses
from workers.sandbox import create_sandbox, limits_from

LOCK = Lock("3.11", (), datetime(2025, 1, 1, tzinfo=UTC))


class OwnPackagesLab:
    has_gpu = False

    def __init__(self, interpreter, settings):
        self._interpreter, self._settings, self._sandbox = interpreter, settings, create_sandbox(settings)
        self._warm = WarmProcesses(self._sandbox, settings)

    def close(self):
        self._warm.close()

    def pythons(self):
        return (LOCK.python,)

    def download_size(self, lock):
        return 0

    def execute(self, program, lock, seconds, device=Device.CPU, forked=False):
        arguments = [device.value] * (device is Device.SIMULATED_CUDA)
        command = command_for(self._interpreter, program, *arguments, seconds=seconds)
        limits = replace(limits_from(self._settings), seconds=seconds, result_bytes=RESULT_BYTES)
        execution = self._warm.run(program, command, limits, None, nullcontext) if forked else None
        return replace(
            observe(execution or self._sandbox.run(command, limits), lock.python, program.start), device=device
        )


def mender_of(script, lab, matcher, lock=LOCK, device=Device.CPU):
    """The first traced run also serves as the baseline's, which saves a run."""
    runner = Runner(lab, MemoryJournal(), Settings())
    experiment = Experiment(Program(script, Start.TRACED), seconds=120, device=device, forked=True)
    run = runner.run(experiment, lock, Purpose.REPRODUCE)
    assert run.failures, run.output
    symptom = Raises(run.failures[0]).as_in(run)
    experiment = replace(experiment, program=Program(script), symptom=symptom)
    baseline = Baseline(experiment, symptom.labelled(run), Variations(lab, (), lock.cutoff), ())
    return Mender(runner, baseline, lambda failure: matcher.advise(failure, StatedEnvironment(packages=lock.packages)))
