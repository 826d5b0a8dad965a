"""Tells which of the differences between a passing and a failing environment is the one that matters."""

from collections.abc import Sequence
from enum import Enum, auto

from app.distributions import modules_of
from app.domain.failure import Failure
from app.domain.run import Purpose, Run
from app.replies.phrases import PYTHON
from workers.investigation.baseline import Baseline
from workers.investigation.bisect.axes import DateAxis
from workers.investigation.bisect.search import Bracket
from workers.investigation.bisect.variations import differences, version_in
from workers.investigation.running.chance import depends_on_chance
from workers.investigation.running.runner import Runner
from workers.investigation.running.trials import Trial
from workers.investigation.symptoms.symptom import Presence

_FEW = 3
_MAX_SWAPS = 12


class Confirmation(Enum):
    CONFIRMED = auto()
    REFUTED = auto()
    UNDECIDED = auto()


def named_first(packages: Sequence[str], failure: Failure | None) -> list[str]:
    """Those that the failure points at, then those that it mentions, then those on its traceback."""
    if not failure:
        return list(packages)
    on_traceback = {frame.package for frame in failure.library_frames}

    def rank(package: str) -> tuple[bool, bool, bool]:
        mentioned = any(module in failure.message.lower() for module in (package, *modules_of(package)))
        return not mentioned or package == PYTHON, package != failure.package, package not in on_traceback

    return sorted(packages, key=rank)


class Attribution:
    def __init__(self, runner: Runner, baseline: Baseline) -> None:
        self._runner = runner
        self._baseline = baseline

    def confirm(
        self, subject: str, good: Run, bad: Run, then: Sequence[Trial] = (), *, foretold: bool = False
    ) -> Confirmation | Run:
        """Run both sides of a boundary, each with only `subject` taken from the other. Or give the side that is flaky.

        A side is run again as it was unless its swap is another run, and agrees with it.
        What is likely to be asked for `then` may begin beside those reruns.

        Two runs that differ in nothing else are enough for a boundary that was `foretold`, in a script without chance.
        """
        mended, broken = good, bad
        has_the_same_packages = good.lock.packages.keys() == bad.lock.packages.keys()
        if differences(good.lock, bad.lock) != [subject] or not (foretold or has_the_same_packages):
            mended, broken = self._runner.run_all(
                [self._swapped(bad, subject, good), self._swapped(good, subject, bad)]
            )
        elif foretold and not depends_on_chance(bad.script):
            return Confirmation.CONFIRMED
        is_mended, is_broken = self._baseline.judge(mended) is Presence.ABSENT, self._baseline.judge(broken).is_bad
        sides = ((good, mended, is_mended), (bad, broken, is_broken))
        doubted = [side for side, swap, agrees in sides if swap.id == side.id or not agrees]
        with self._runner.expecting([*map(self._rerun, doubted[1:]), *then], surely=False):
            if flaky := self.first_flaky(*doubted):
                return flaky
        if is_mended or is_broken:
            return Confirmation.CONFIRMED
        refuted = self._baseline.judge(mended).is_bad or self._baseline.judge(broken) is Presence.ABSENT
        return Confirmation.REFUTED if refuted else Confirmation.UNDECIDED

    def first_flaky(self, *runs: Run, repeat: int = 1) -> Run | None:
        """The first of the runs that a rerun contradicts."""
        for run, again in zip(runs, self._runner.run_all([self._rerun(run, repeat) for run in runs]), strict=True):
            seen = {self._baseline.judge(run), self._baseline.judge(again)}
            if Presence.ABSENT in seen and any(each.is_bad for each in seen):
                return run
        return None

    def find_swap(self, good: Run, bad: Run) -> tuple[str, Run] | None:
        """A package, or Python, whose version from `good` makes the lock of `bad` pass; and that passing run."""
        candidates = named_first(differences(good.lock, bad.lock), bad.failure)
        if found := self._first_swap(candidates[:_FEW], good, bad):
            return found
        rest = candidates[_FEW:]
        if len(rest) > _FEW:
            changed = self._changed_on_the_day(good, bad)
            rest.sort(key=lambda subject: subject not in changed)
        return self._first_swap(rest[:_MAX_SWAPS], good, bad)

    def isolate(self, good: Run, bad: Run) -> Run | None:
        """A run that fails as reported with one package of `bad` in the lock of `good`.

        Where several packages have each broken the script, no one swap mends it, yet one is behind this failure.
        """
        candidates = named_first(differences(good.lock, bad.lock), bad.failure)[:_FEW]
        runs = (self._swap(good, subject, bad) for subject in candidates)
        return next((run for run in runs if self._baseline.judge(run) is Presence.PRESENT), None)

    def _first_swap(self, candidates: Sequence[str], good: Run, bad: Run) -> tuple[str, Run] | None:
        """A swap that drags other packages along may pass for their sake, so those are asked first.

        Of packages that only move together, the one that the failure names is taken.
        """
        for subject in candidates:
            run = self._swap(bad, subject, good)
            if self._baseline.judge(run) is not Presence.ABSENT:
                continue
            moved = differences(run.lock, bad.lock)
            for dragged in (name for name in moved if name != subject):
                alone = self._swap(bad, dragged, run)
                if self._baseline.judge(alone) is Presence.ABSENT and subject not in differences(alone.lock, bad.lock):
                    return dragged, alone
            return named_first([subject, *moved], bad.failure)[0], run
        return None

    def _rerun(self, run: Run, repeat: int = 1) -> Trial:
        return Trial(self._baseline.experiment, run.lock, Purpose.REPEAT, repeat=repeat)

    def _swap(self, into: Run, subject: str, source: Run) -> Run:
        [run] = self._runner.run_all([self._swapped(into, subject, source)])
        return run

    def _swapped(self, into: Run, subject: str, source: Run) -> Trial:
        requests = self._baseline.variations.with_release(into.lock, subject, version_in(source.lock, subject))
        return Trial(self._baseline.experiment, requests, Purpose.CONFIRM)

    def _changed_on_the_day(self, good: Run, bad: Run) -> list[str]:
        """Bisect on the cut-off date until few differences are left."""
        if not good.lock.cutoff or not bad.lock.cutoff or good.lock.cutoff.date() == bad.lock.cutoff.date():
            return []
        axis = DateAxis(self._runner, self._baseline, bad, good)

        def changed(bracket: Bracket) -> list[str]:
            return differences(axis.runs[bracket.good].lock, axis.runs[bracket.bad].lock)

        search = axis.search(newer=good.lock.cutoff > bad.lock.cutoff)
        search.narrow(enough=lambda bracket: bool(bracket.skipped) or len(changed(bracket)) <= _FEW)
        return changed(bracket) if (bracket := search.bracket()) else []
