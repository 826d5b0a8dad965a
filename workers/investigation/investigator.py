"""The entry point that tasks call."""

from collections.abc import Mapping

from app.domain.case import Case
from app.domain.errors import ServiceFault
from app.domain.findings import Findings, Verdict
from app.domain.run import Card
from app.replies import lacks
from app.settings import Settings
from workers.investigation.gpu.devices import wants_a_gpu
from workers.investigation.investigation import investigate, passes_on
from workers.investigation.running.journal import Journal, Lookups, Unkept
from workers.investigation.running.lookups import Advise, Precedents
from workers.investigation.running.runner import Runner
from workers.lab.sandbox_lab import SandboxLab
from workers.lab.spares import SpareCores, Spares
from workers.sandbox import SandboxUnavailable


class Investigator:
    """One for each process; safe to call from many threads. `cards` are the GPUs that it may use, by UUID."""

    def __init__(
        self, settings: Settings, advise: Advise, cards: Mapping[str, Card] | None = None, lab: SandboxLab | None = None
    ) -> None:
        self.cores = SpareCores(settings.parallel_runs)
        self._settings = settings
        self._advise = advise
        self.lab = lab or SandboxLab(settings)
        self._gpu_lab = SandboxLab(settings, cards) if cards else self.lab

    def investigate(
        self,
        case: Case,
        journal: Journal,
        slice_seconds: float | None = None,
        lookups: Lookups | None = None,
        precedents: Precedents = tuple,
        spares: Spares | None = None,
    ) -> Findings:
        """Raises `SliceOver` when `slice_seconds` have passed with work left, and `ServiceFault` for our faults.

        With `lookups`, a later slice gets the same answers from the index and the catalog as this one.
        Expected runs go to `spares`, or else to this process's idle `cores`.
        """
        lab = self._gpu_lab if wants_a_gpu(case.reading) else self.lab
        try:
            lab.check()
        except SandboxUnavailable as error:
            return Findings(Verdict.NOT_ATTEMPTED, lacks.sandbox(str(error)))
        with lab.for_one_report() as own_lab:
            runner = Runner(own_lab, journal, self._settings, slice_seconds, lookups, spares or self.cores)
            return investigate(runner, case, self._advise, precedents)

    def passes_on(self, case: Case, package: str, version: str) -> bool:
        """Whether that release ends the report's symptom. Its runs are not kept."""
        lab = self._gpu_lab if wants_a_gpu(case.reading) else self.lab
        try:
            lab.check()
        except SandboxUnavailable as error:
            raise ServiceFault(str(error)) from error
        runner = Runner(lab, Unkept(), self._settings)
        return passes_on(runner, case, package, version)
