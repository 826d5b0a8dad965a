"""Spares the long search of releases where the script's own mistake explains the failure."""

from app.domain.advice import Advice
from app.domain.findings import Change
from app.domain.reading import Reading
from app.replies import verdicts
from app.replies.phrases import release_name
from app.source.tracebacks import script_lines
from workers.investigation.baseline import Baseline
from workers.investigation.bisect.conclusion import Conclusion
from workers.investigation.bisect.culprits import try_the_newest
from workers.investigation.bisect.variations import version_in
from workers.investigation.patches.mending import Mender, can_be_mended, own_check_in
from workers.investigation.patches.steps import recipes_for
from workers.investigation.reproduce.probes import is_about_a_name
from workers.investigation.reproduce.reproduction import Reproduction
from workers.investigation.running.runner import Runner
from workers.investigation.symptoms.raises import Raises

_WITH_ARRAYS = {"numpy", "torch"}


def may_be_a_plain_mistake(baseline: Baseline, advice: Advice, reading: Reading) -> bool:
    """Not where a duplicate, a known issue or the reporter points at a release, or a name is missing."""
    failure = baseline.run.failure
    if not failure or not can_be_mended(baseline) or baseline.guesses or reading.says_it_changed:
        return False
    if any(match.is_about_releases for match in advice.matches):
        return False
    has_arrays = _WITH_ARRAYS.intersection(baseline.run.lock.packages)
    return _is_a_known_mistake(advice) or bool(
        has_arrays and not is_about_a_name(failure) and recipes_for(failure.type, advice)
    )


def conclude_early(
    runner: Runner, reproduction: Reproduction, start: Baseline, mender: Mender, advice: Advice
) -> Conclusion | None:
    """None unless the newest release fails too, and a patch is found.

    Where each other release is a download of gigabytes, a known mistake needs no patch for that.
    """
    assert reproduction.baseline
    is_costly = _is_a_known_mistake(advice) and bool(start.variations.heavy_packages(start.run.lock))
    if not (is_costly or mender.has_ideas) or not (newest := try_the_newest(runner, start)):
        return None
    if not (mender.patches or is_costly):
        return None
    failing = [(name, run) for name, runs in newest.tried.items() for run in runs[-1:] if start.judge(run).is_bad]
    note = verdicts.only_the_newest([release_name(name, version_in(run.lock, name)) for name, run in failing])
    return Conclusion(reproduction.verdict, reproduction.reason, reproduction.baseline, newest, (note,))


def may_be_theirs(conclusion: Conclusion, advice: Advice) -> bool:
    """Whether to look for a mistake after the search. Where a release fixes the failure, the script is left alone."""
    culprits = conclusion.culprits
    if Change.FIXED in culprits.found:
        return False
    return _is_a_known_mistake(advice) or not (culprits.found or culprits.passing)


def note_on_own_check(baseline: Baseline) -> str | None:
    word = own_check_in(baseline.run) if isinstance(baseline.symptom, Raises) else None
    line = word and baseline.own_lines.number(script_lines(baseline.run.failure)[-1])
    return verdicts.own_check(word, line) if word and line else None


def _is_a_known_mistake(advice: Advice) -> bool:
    return any(remedy.recipes for match in advice.matches for remedy in match.remedies)
