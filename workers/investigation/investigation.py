"""The steps of one investigation, in order. Findings are published as each step ends."""

from dataclasses import replace

from app.domain.case import Case
from app.domain.findings import Change, Findings, Fix, ScriptSource, Verdict
from app.domain.run import Purpose
from app.domain.symptom import SymptomKind
from workers.investigation.bisect.conclusion import Conclusion
from workers.investigation.bisect.guesses import guesses_from
from workers.investigation.bisect.releases import search_releases
from workers.investigation.blame import blame_of
from workers.investigation.commits.candidates import try_candidates
from workers.investigation.commits.history import follow_into_history
from workers.investigation.commits.their_build import try_their_build
from workers.investigation.findings import Progress
from workers.investigation.fixes.moves import MovedName, moved_name
from workers.investigation.fixes.proposers import advice_on, proposers_for
from workers.investigation.fixes.verifier import verify_fixes
from workers.investigation.gpu.devices import examine_device
from workers.investigation.installs import replay_installation
from workers.investigation.patches.mending import Mender
from workers.investigation.patches.plain_mistakes import (
    conclude_early,
    may_be_a_plain_mistake,
    may_be_theirs,
    note_on_own_check,
)
from workers.investigation.reduce.minimise import minimal_program
from workers.investigation.reduce.regression import regression_test
from workers.investigation.reproduce.post import reproduce
from workers.investigation.reproduce.requested import run_requested
from workers.investigation.reproduce.steadiness import flakiness_of
from workers.investigation.running.flakiness import repeat
from workers.investigation.running.lookups import Advise, Precedents, journalled_advice, journalled_precedents
from workers.investigation.running.runner import Runner
from workers.investigation.symptoms.symptom import Presence


def investigate(runner: Runner, case: Case, advise: Advise, precedents: Precedents = tuple) -> Findings:
    progress, lookups = Progress(runner, case), runner.lookups
    _take_steps(runner, case, journalled_advice(advise, lookups), journalled_precedents(precedents, lookups), progress)
    if runner.shortfalls:
        progress.update(shortfalls=runner.shortfalls)
    runner.finish()
    return progress.findings


def try_known_fixes(runner: Runner, case: Case, advise: Advise) -> tuple[Fix, ...]:
    """The steps from a post to the fixes of its known issues, without any search of releases."""
    reproduction = reproduce(runner, case)
    if not (baseline := reproduction.baseline) or reproduction.verdict is not Verdict.REPRODUCED:
        return ()
    conclusion = Conclusion(reproduction.verdict, reproduction.reason, baseline)
    mender = Mender(runner, baseline, lambda failure: advise(failure, case.reading.environment))
    proposers = proposers_for(conclusion, mender, MovedName(), advise, case.reading, Findings())
    return verify_fixes(runner, baseline, proposers, ScriptSource.REPORTER, first_only=True)


def passes_on(runner: Runner, case: Case, package: str, version: str) -> bool:
    """Whether the post still reproduces, and that release ends its symptom."""
    reproduction = reproduce(runner, case)
    baseline = reproduction.baseline
    if not baseline or reproduction.verdict is not Verdict.REPRODUCED or not baseline.can_be_seen_gone:
        return False
    there = baseline.variations.with_release_on_any_python(baseline.run.lock, package, version)
    return baseline.judge(runner.run(baseline.experiment, there, Purpose.MATRIX)) is Presence.ABSENT


def _take_steps(runner: Runner, case: Case, advise: Advise, precedents: Precedents, progress: Progress) -> None:
    if asked := case.reading.installation if case.reading.complaint is SymptomKind.INSTALL else None:
        progress.update(**vars(replay_installation(runner, case, asked)))
        return

    # Does the post's program show the symptom in the reporter's environment, and does it every time?
    reproduction = reproduce(runner, case)
    progress.reproduced(reproduction)
    if not (baseline := reproduction.baseline):
        return
    progress.note(*run_requested(runner, case, reproduction))
    if repeats := flakiness_of(runner, reproduction):
        progress.flaky(repeats, baseline)
        return
    theirs = try_their_build(runner, case, reproduction, progress)
    try_candidates(runner, case, theirs or baseline, progress)
    if theirs or not reproduction.calls_for_a_search:
        return

    # Which releases show it? For a plain mistake, only the newest is asked.
    advice = advice_on(baseline, advise, case.reading, progress.findings)
    guided = replace(baseline, guesses=guesses_from(precedents(), advice, case.reading))
    device = examine_device(runner, replace(reproduction, baseline=guided))
    mender = Mender(runner, device.start, lambda failure: advise(failure, case.reading.environment))
    conclusion = None
    if not (reproduction.probe or device.mistake) and may_be_a_plain_mistake(device.start, advice, case.reading):
        progress.update(evidence=mender.evidence)
        conclusion = conclude_early(runner, device.reproduction, device.start, mender, advice)
    conclusion = conclusion or search_releases(runner, device.reproduction, device.start, progress.found)
    if flaky := conclusion.culprits.flaky:
        progress.flaky(repeat(runner, device.start.experiment, flaky, is_in_doubt=True), baseline)
        return
    progress.concluded(conclusion)

    # What ends it? Which commit is behind it, and does the newest code still have it?
    is_reproduced, baseline = conclusion.verdict is Verdict.REPRODUCED, conclusion.baseline
    if is_reproduced:
        is_theirs = not reproduction.probe and may_be_theirs(conclusion, advice)
        _find_fixes(runner, case, advise, conclusion, mender if is_theirs else None, progress)
    sides = follow_into_history(runner, case, conclusion, progress)

    # What is the least that shows it, and what test would have caught it?
    if is_reproduced and not reproduction.probe:
        progress.minimised(minimal := minimal_program(runner, conclusion), baseline)
        progress.update(regression_test=regression_test(runner, baseline, minimal, *sides) if sides else None)


def _find_fixes(
    runner: Runner, case: Case, advise: Advise, conclusion: Conclusion, mender: Mender | None, progress: Progress
) -> None:
    """There is a `mender` where the mistake may be the reporter's."""
    baseline = conclusion.baseline
    moved = moved_name(runner, baseline, conclusion.culprits.found.get(Change.BROKE))
    progress.note(moved.note)
    if mender:
        progress.update(evidence=mender.evidence)
        progress.note(note_on_own_check(baseline))
    proposers = proposers_for(conclusion, mender, moved, advise, case.reading, progress.findings)
    fixes = verify_fixes(runner, baseline, proposers, progress.findings.script_source)
    progress.update(fixes=fixes, blame=blame_of(conclusion, fixes), was_announced=bool(moved.note))
