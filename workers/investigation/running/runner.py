"""Makes runs for one report: once each, within its budget, and stored as they end."""

import logging
import time
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from app.domain.environment import Lock, Pin
from app.domain.findings import Findings, Shortfall
from app.domain.observed import Ending
from app.domain.program import Program
from app.domain.run import Device, Observation, Outcome, Purpose, Run
from app.settings import Settings
from workers.environments.request import Unbuildable
from workers.investigation.running.budget import Budget
from workers.investigation.running.journal import Journal, Lookups, SliceOver
from workers.investigation.running.lookahead import Lookahead
from workers.investigation.running.lookups import JournalledLab, LookupsInMemory
from workers.investigation.running.trials import Experiment, Trial, Where
from workers.lab.protocol import Lab
from workers.lab.spares import MAX_EARLY_DOWNLOAD, Order, SpareCores, Spares

_log = logging.getLogger(__name__)


class Runner:
    """An investigation is deterministic given its journal, so one that resumes replays it up to where it stopped."""

    def __init__(
        self,
        lab: Lab,
        journal: Journal,
        settings: Settings,
        slice_seconds: float | None = None,
        lookups: Lookups | None = None,
        spares: Spares | None = None,
    ) -> None:
        self.lookups = lookups or LookupsInMemory()
        self.lab: Lab = JournalledLab(lab, self.lookups)
        self.settings = settings
        self._journal = journal
        self._stored = {run.id: run for run in journal.runs()}
        self._used: dict[str, Run] = {}
        self._by_content: dict[tuple[Program, Device, bool, str, int], str] = {}
        self._deadline = None if slice_seconds is None else time.monotonic() + slice_seconds
        self._replaying = bool(self._stored)
        self._has_run = False
        self._waited_in_vain = 0.0
        self._findings: Findings | None = None
        self._budget: Budget | None = None
        self._left: dict[str, dict[Purpose, None]] = {}
        self._spares = spares or SpareCores(1)
        self._lookahead = Lookahead(self.lab, self._spares, self._prepare)

    def run_all(self, trials: Sequence[Trial]) -> list[Run]:
        """A run for each trial, labelled by its symptom. Past the budget, one that ended `OVER_BUDGET` stands in."""
        with self.expecting(trials[1:]):
            return [self._run(trial) for trial in trials]

    @contextmanager
    def expecting(self, trials: Sequence[Trial], *, surely: bool = True) -> Iterator[None]:
        """Within the block, idle cores and workers may begin these runs. One that is never asked for leaves no trace.

        Unless they are `surely` asked for, only as many are offered as could begin at once.
        """
        fresh = [each for each in trials if each.id not in self._stored and each.experiment.may_share_the_machine]
        room = 0 if self._is_slice_over else self.settings.budget_runs - len(self._used) - 1
        expected = self._lookahead.expect(fresh[: max(0, room if surely else min(room, self._spares.width - 1))])
        try:
            yield
        finally:
            for each in expected:
                each.withdrawn.set()

    @property
    def shortfalls(self) -> tuple[Shortfall, ...]:
        return tuple(Shortfall(budget, tuple(left)) for budget, left in self._left.items())

    def finish(self) -> None:
        self.catch_up()
        self._spares.finish()
        self._lookahead.finish()

    def run(self, experiment: Experiment, where: Where, purpose: Purpose, repeat: int = 0) -> Run:
        [run] = self.run_all([Trial(experiment, where, purpose, repeat=repeat)])
        return run

    @contextmanager
    def budget(self, share: float = 1.0) -> Iterator[Budget]:
        """Stop at a share of each budget, which leaves the rest to later steps. Once it is spent, nothing runs."""
        outer, self._budget = self._budget, Budget(self.settings, share)
        try:
            yield self._budget
        finally:
            self._budget = outer

    def lock_of(self, where: Where) -> Lock | None:
        """What a trial there would run in, if anything."""
        try:
            return self._resolved(where)
        except Unbuildable:
            return None

    def relabel(self, experiment: Experiment) -> None:
        """Label the program's runs so far by this symptom, once it is known to be the report's."""
        for run in list(self._used.values()):
            if run.program == experiment.program:
                self._keep(experiment.symptom.labelled(run))

    def publish(self, findings: Findings) -> None:
        """While replaying, readers already have these findings or later ones."""
        self._findings = findings
        if not self._replaying:
            self._journal.publish(findings)

    def catch_up(self) -> None:
        """End the replay, and give the journal what was held back during it."""
        if self._replaying:
            self._replaying = False
            for run in list(self._used.values()):
                self._keep(run)
            if self._findings:
                self._journal.publish(self._findings)

    def _run(self, trial: Trial) -> Run:
        experiment = trial.experiment
        run = self._used.get(trial.id) or self._refused(trial) or self._stored.get(trial.id) or self._make(trial)
        program = experiment.program
        labelled = experiment.symptom.labelled(replace(run, origins=program.origins, files=program.files))
        if run.ending is Ending.OVER_BUDGET:
            self._left.setdefault(run.limit or "", {})[trial.purpose] = None
            return labelled
        kept = self._used.get(run.id, labelled)
        if trial.subject and not run.subject and run.purpose in (Purpose.REPRODUCE, Purpose.CONFIRM):
            kept = replace(kept, subject=trial.subject)
        self._keep(kept)
        if run.ending is not Ending.UNBUILDABLE:
            self._by_content.setdefault(_content(trial, run.lock), run.id)
        return replace(labelled, subject=kept.subject)

    def _keep(self, run: Run) -> None:
        self._used[run.id] = run
        if run != self._stored.get(run.id) and not self._replaying:
            self._journal.record(run)
            self._stored[run.id] = run

    def _refused(self, trial: Trial) -> Run | None:
        """A refusal is journalled, as the cache that decided it may have changed, or a later step have made the run."""
        budget = self._budget or Budget(self.settings)
        budget.spent = budget.spent or self.lookups.recall(self._refusal_key(trial))
        refusal = Observation(ending=Ending.OVER_BUDGET, limit=budget.spent)
        return _run_of(trial, _as_asked(trial.where), refusal) if budget.spent else None

    def _refusal_key(self, trial: Trial) -> str:
        return f"refused {trial.id} {self._budget and self._budget.share}"

    def _make(self, trial: Trial) -> Run:
        started, experiment, where = self._clock(), trial.experiment, trial.where
        seconds = experiment.seconds or self.settings.run_seconds
        lock = _as_asked(where)
        try:
            lock = self._resolved(where)
            earlier = self._used.get(self._by_content.get(_content(trial, lock), ""))
            if earlier and (earlier.ending is not Ending.TIMED_OUT or earlier.seconds >= seconds):
                return earlier
            seen = self._refusal(self.lab.download_size(lock)) or self._execute(trial, lock)
        except Unbuildable as error:
            seen = self._refusal(0) or Observation(ending=Ending.UNBUILDABLE, output=str(error))
        if seen.ending is Ending.OVER_BUDGET:
            self.lookups.remember(self._refusal_key(trial), seen.limit or "")
        else:
            self.catch_up()
            self._has_run = True
            _log.debug("Run %s (%s): %s in %.2f s", trial.id, trial.purpose, seen.ending, seen.seconds)
        build_seconds = round(max(0, self._clock() - started - seen.seconds), 3)
        return replace(_run_of(trial, lock, seen), seconds=round(seen.seconds, 3), build_seconds=build_seconds)

    def _clock(self) -> float:
        """Seconds, without those lost to a worker that died with a run: they must not use up the report's budget."""
        return time.monotonic() - self._waited_in_vain

    @property
    def _is_slice_over(self) -> bool:
        return self._has_run and self._deadline is not None and time.monotonic() > self._deadline

    def _execute(self, trial: Trial, lock: Lock) -> Observation:
        key, order = self._order(trial, lock)
        waiting_since = time.monotonic()
        if seen := self._lookahead.begun(key):
            return seen
        self._waited_in_vain += time.monotonic() - waiting_since
        if self._is_slice_over:
            raise SliceOver
        self.catch_up()
        return self._spares.run_now(self.lab, order)

    def _order(self, trial: Trial, lock: Lock) -> tuple[Hashable, Order]:
        experiment = trial.experiment
        seconds = experiment.seconds or self.settings.run_seconds
        order = Order(experiment.program, lock, seconds, experiment.device, experiment.forked)
        return (_content(trial, lock), seconds), order

    def _prepare(self, trial: Trial) -> tuple[Hashable, Order] | None:
        """Called on the lookahead's threads. A large download waits until it is known to be needed and affordable."""
        lock = self._resolved(trial.where)
        download, budget = self.lab.download_size(lock), self._budget or Budget(self.settings)
        in_flight = download * self._spares.width
        if download > MAX_EARLY_DOWNLOAD or budget.exceeded_by(list(self._used.values()), in_flight):
            return None
        return None if _content(trial, lock) in self._by_content else self._order(trial, lock)

    def _refusal(self, download: int) -> Observation | None:
        budget = self._budget or Budget(self.settings)
        budget.spent = budget.exceeded_by(self._used.values(), download)
        return Observation(ending=Ending.OVER_BUDGET, limit=budget.spent) if budget.spent else None

    def _resolved(self, where: Where) -> Lock:
        if isinstance(where, Lock):
            return where
        errors = []
        for request in dict.fromkeys(where):
            try:
                return self.lab.resolve(request)
            except Unbuildable as error:
                errors.append(error)
        raise errors[0]


def _content(trial: Trial, lock: Lock) -> tuple[Program, Device, bool, str, int]:
    """Different requests can resolve alike."""
    experiment = trial.experiment
    return replace(experiment.program, origins=()), experiment.device, experiment.forked, lock.digest, trial.repeat


def _as_asked(where: Where) -> Lock:
    if isinstance(where, Lock):
        return where
    request = where[0]
    pinned = {each.name: version for each in request.requirements if (version := each.pinned_version)}
    return Lock(
        request.python, tuple(Pin(*pin) for pin in sorted((dict(request.pins) | pinned).items())), request.cutoff
    )


def _run_of(trial: Trial, lock: Lock, seen: Observation) -> Run:
    if seen.ending in (Ending.UNBUILDABLE, Ending.OVER_BUDGET):
        seen = replace(seen, device=trial.experiment.device)
    program = vars(trial.experiment.program)
    return Run(trial.id, trial.purpose, Outcome.UNBUILDABLE, lock, subject=trial.subject, **program, **vars(seen))
