"""Gets a program to show its symptom, in the reporter's environment."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from app.distributions import is_standard_library
from app.domain.case import Case
from app.domain.environment import Lock
from app.domain.findings import Verdict
from app.domain.observed import Ending
from app.domain.program import Program
from app.domain.reading import Reading, Role
from app.domain.requirement import Requirement
from app.domain.run import Purpose, Run
from app.replies import departures, lacks, verdicts
from app.replies.phrases import PYTHON, versions_of
from app.source.modules import is_among
from app.source.tracebacks import fails_on_import
from workers.environments.request import Unbuildable, end_of
from workers.investigation.baseline import Baseline
from workers.investigation.bisect.axes import LEGACY_SETUPTOOLS, Others, VersionAxis, lacks_pkg_resources
from workers.investigation.bisect.variations import Variations, version_in
from workers.investigation.gpu.limits import within_the_simulation
from workers.investigation.reproduce.experiments import may_be_about_its_error
from workers.investigation.reproduce.needs import Needs, NotInstallable, Packages
from workers.investigation.reproduce.obstacles import missing_module, obstacle_in, optional_packages
from workers.investigation.reproduce.probes import is_about_a_name
from workers.investigation.reproduce.reproduction import Reproduction, reproduction_of
from workers.investigation.reproduce.suspects import suspects_of
from workers.investigation.reproduce.their_environment import TheirEnvironment
from workers.investigation.running.flakiness import likely_repeats
from workers.investigation.running.runner import Runner
from workers.investigation.running.trials import Experiment
from workers.investigation.symptoms.hangs import SHARE_OF_THE_LIMIT, Hangs
from workers.investigation.symptoms.prints import Prints, ReportedOutput
from workers.investigation.symptoms.raises import Raises
from workers.investigation.symptoms.slow import Slow
from workers.investigation.symptoms.symptom import Presence

_MAX_ADDED_PACKAGES = 4
_SHARE_FOR_UNSTATED_VERSIONS = 0.5
_UNREPORTED = Raises()


class Reproducer:
    def __init__(self, runner: Runner, case: Case) -> None:
        self._runner = runner
        self._case = case
        self.packages = Packages(case, runner.settings, runner.lab)

    def is_available(self, module: str) -> bool:
        top, failure = module.partition(".")[0], self._case.reading.failure
        is_the_subject = bool(failure and top and top in failure.message)
        is_at_hand = is_standard_library(top) or is_among(module, self._case.reading.files)
        return is_at_hand or bool(self.packages.distribution(module)) or is_the_subject

    def states(self, subject: str) -> bool:
        return bool(self._case.reading.environment.python) if subject == PYTHON else self.packages.states(subject)

    def lock_for(self, program: Program) -> Lock | None:
        """The environment that the program would first be run in, if there is one."""
        try:
            return next(TheirEnvironment(self._runner.lab, self._case, self.packages.needs(program)).candidates()).lock
        except (NotInstallable, Unbuildable):
            return None

    def attempt(self, experiment: Experiment) -> Reproduction:
        try:
            needs = self.packages.needs(experiment.program)
            attempts = list(self._attempts(experiment, needs))
        except NotInstallable as error:
            return Reproduction(Verdict.NEEDS_INFO, str(error))
        except Unbuildable as error:
            return Reproduction(Verdict.INCONCLUSIVE, lacks.environment(str(error)))
        if needs.unused and not any(each.calls_for_a_search for each in attempts):
            # A package that is never imported may still matter, as a library's faster engine does.
            with suppress(Unbuildable):
                attempts += list(self._attempts(experiment, needs.plus(*needs.unused)))
        if experiment.symptom == _UNREPORTED:
            return _with_its_own_failure(attempts)
        best = min(attempts, key=lambda attempt: attempt.rank)
        return (
            _may_show_elsewhere(experiment, best, self._case.reading) and self._on_unstated_versions(experiment, best)
        ) or best

    def _attempts(self, experiment: Experiment, needs: Needs, added: int = 0) -> Iterator[Reproduction]:
        for rebuilt in TheirEnvironment(self._runner.lab, self._case, needs).candidates():
            if ranged := [
                each for each in needs.unused if str(each) != each.name and each.name in rebuilt.lock.packages
            ]:
                yield from self._attempts(experiment, needs.plus(*ranged), added)
                return
            with self._runner.expecting(likely_repeats(experiment, rebuilt.lock), surely=False):
                run = self._runner.run(experiment, rebuilt.lock, Purpose.REPRODUCE)
            if added < _MAX_ADDED_PACKAGES and (extra := self._left_out(run)):
                note = departures.also_installed(str(extra))
                more = replace(needs.plus(extra), notes=(*needs.notes, note))
                yield from self._attempts(experiment, more, added + 1)
                return
            loose = (each if each == LEGACY_SETUPTOOLS else replace(each, specifier="") for each in needs.requirements)
            attempt = self._judge(experiment, run, Variations(self._runner.lab, tuple(loose), end_of(self._case.today)))
            yield replace(attempt, notes=(*needs.notes, *_approximations(run)), departures=rebuilt.notes)
            settled = attempt.verdict in (Verdict.REPRODUCED, Verdict.NEEDS_GPU, Verdict.NEEDS_INFO)
            if settled or run.ending is Ending.TIMED_OUT or not _knows_what_to_look_for(experiment, attempt):
                return

    def _left_out(self, run: Run) -> Requirement | None:
        if lacks_pkg_resources(run) and "setuptools" not in self._case.reading.environment.packages:
            return LEGACY_SETUPTOOLS if missing_module(run) else None
        names = [module] if (module := missing_module(run)) else optional_packages(run)
        known = filter(None, map(self.packages.named, names))
        wanted = (name for name in known if name not in run.lock.packages and not self.packages.refusal(name))
        return next(map(Requirement, wanted), None)

    def _judge(self, experiment: Experiment, run: Run, variations: Variations) -> Reproduction:
        symptom = experiment.symptom
        if run.ending is Ending.TIMED_OUT and (symptom == _UNREPORTED or isinstance(symptom, Slow)):
            symptom = Hangs()
        symptom = symptom.anchored(run, lambda: self._runner.run(experiment, run.lock, Purpose.REPEAT, repeat=1))
        installed = list(dict.fromkeys(requirement.name for requirement in variations.requirements))
        suspects = suspects_of(symptom, symptom.labelled(run), installed, self.packages, self._case.project)
        if isinstance(symptom, Prints) and not self.states(suspects[0]):
            # Only the reporter's own version can show that an output in their post is not the one that they got.
            symptom = replace(symptom, wanted=tuple(each for each in symptom.wanted if each[0].role is Role.EXPECTED))
        baseline = Baseline(experiment, run, variations, suspects).judged_by(symptom)
        run = baseline.run
        if obstacle := obstacle_in(run, symptom.reported if isinstance(symptom, Raises) else None):
            return Reproduction(obstacle.verdict, obstacle.reason, baseline, fragment=obstacle.fragment)
        module = missing_module(run)
        if module and run.failure and not run.failure.library_frames and not self.is_available(module):
            return Reproduction(Verdict.NEEDS_INFO, lacks.private_module(module), baseline)
        versions = versions_of(run.lock, list(dict.fromkeys([*suspects, *installed])))
        reproduction = within_the_simulation(reproduction_of(baseline, versions))
        return replace(reproduction, version_is_stated=self.states(suspects[0]))

    def _on_unstated_versions(self, experiment: Experiment, attempt: Reproduction) -> Reproduction | None:
        """Where the report gives no version of the main suspect, look for one that shows the symptom."""
        assert attempt.baseline
        symptom, baseline = experiment.symptom, attempt.baseline.judged_by(experiment.symptom)
        suspect, lock = baseline.suspects[0], baseline.run.lock
        reported = symptom.reported if isinstance(symptom, Raises) else None
        if self.states(suspect) or (baseline.variations.heavy_packages(lock) and not is_about_a_name(reported)):
            return None
        if isinstance(symptom, Hangs):
            baseline = baseline.within(self._runner.settings.run_seconds * SHARE_OF_THE_LIMIT)

        def good_if_present(run: Run) -> Presence:
            return Presence.ABSENT if symptom.judge(run) is Presence.PRESENT else Presence.PRESENT

        axis = VersionAxis(self._runner, baseline, suspect, Others.OF_ITS_TIME, baseline.run)
        older, newer = (axis.search(newer=newer, judge=good_if_present) for newer in (False, True))
        with self._runner.budget(_SHARE_FOR_UNSTATED_VERSIONS):
            older.try_nearest()
            older.gallop((1, 2, 4, 8))
            if not older.bracket():
                newer.gallop((1, 2, 4))
            if not newer.bracket() and not reported:
                # A bug that raises nothing often lives for only a release or two.
                older.fill(to_the_end=True)
        if not (found := older.bracket() or newer.bracket()):
            return None
        there = self._judge(experiment, axis.runs[found.good], baseline.variations)
        note = verdicts.unstated_version(suspect, version_in(lock, suspect))
        return (
            replace(there, notes=(*attempt.notes, note), departures=attempt.departures)
            if there.calls_for_a_search
            else None
        )


def _knows_what_to_look_for(experiment: Experiment, attempt: Reproduction) -> bool:
    """Without that, a second environment is only worth a run when a package does not load in the first."""
    symptom = experiment.symptom
    is_open = (
        symptom == _UNREPORTED
        or isinstance(symptom, Slow)
        or (isinstance(symptom, ReportedOutput) and not symptom.claims)
    )
    return not is_open or _will_not_load(attempt)


def _may_show_elsewhere(experiment: Experiment, best: Reproduction, reading: Reading) -> bool:
    symptom = experiment.symptom
    if isinstance(symptom, Slow) or (isinstance(symptom, ReportedOutput) and not symptom.claims):
        return False
    if best.verdict is Verdict.DIFFERENT_FAILURE:
        return not may_be_about_its_error(symptom, best, reading)
    return best.verdict is Verdict.NOT_REPRODUCED or (best.undecided and isinstance(symptom, ReportedOutput))


def _with_its_own_failure(attempts: list[Reproduction]) -> Reproduction:
    """With no error in the report, the run's is the one. A package that will not load is the last resort."""
    failing = [a for a in attempts if a.verdict is Verdict.DIFFERENT_FAILURE and not _will_not_load(a)]
    attempt = next(iter(failing), attempts[0])
    if attempt.verdict is not Verdict.DIFFERENT_FAILURE or not (base := attempt.baseline) or not base.run.failure:
        return attempt
    baseline = base.judged_by(Raises(base.run.failure).as_in(base.run))
    reason = verdicts.unreported_failure(base.run.failure, versions_of(base.run.lock, base.suspects))
    return replace(attempt, verdict=Verdict.REPRODUCED, reason=reason, baseline=baseline)


def _approximations(run: Run) -> list[str]:
    return [departures.approximated(sentence) for sentence in run.approximated[:3]]


def _will_not_load(attempt: Reproduction) -> bool:
    return bool(attempt.baseline and fails_on_import(attempt.baseline.run.script, attempt.baseline.run.failure))
