"""The sentences that give the reason for a verdict and the notes on a search: plain text, with `code spans`.

`versions` is an environment in words, such as `Python 3.11 with pandas 2.1.4`.
"""

from collections.abc import Sequence

from app.domain.failure import Failure
from app.domain.findings import Boundary, Verdict
from app.domain.observed import Ending
from app.domain.run import Run
from app.domain.symptom import SymptomKind
from app.replies.phrases import code, listing, release_name
from app.replies.timings import duration

QUESTION = "Nothing failed, so there is nothing to run."
NO_SCRIPT = "The report has no script to run. Post a short one that shows the problem."
PYTHON_2 = "The script is Python 2 code, and only Python 3 is run here. Port it, starting with `print(...)`."
NOTHING_ELSE_TESTED = "No other version could be tested."
CHANGE_MAY_HAVE_COME = (
    "A release also stops warning when the change that it announced has come, so check your results after upgrading."
)

_ASK = "Post a short script that shows the error."
_PRESENT = {
    SymptomKind.WRONG_RESULT: "The script prints what you saw on {versions}.",
    SymptomKind.WARNING: "The script gives that warning on {versions}.",
}
_ABSENT = {
    SymptomKind.WARNING: "The script ran to the end without that warning on {versions}.",
    SymptomKind.TEST_FAILURE: "The tests in question pass on {versions}.",
}
_ALWAYS = {
    SymptomKind.WRONG_RESULT: "It prints the same on every version tried ({count} environments), "
    "so it is either meant to, or this is a bug that no release has fixed.",
    SymptomKind.WARNING: "No version that was tried ({count} environments) runs it without the warning.",
}
_FAILS_ALWAYS = (
    "It fails on every version tried ({count} environments{otherwise}), "
    "so the cause is probably in the script, or is a bug that no release has fixed."
)


def present(kind: SymptomKind, versions: str) -> str:
    return _PRESENT.get(kind, "The script fails as reported on {versions}.").format(versions=versions)


def absent(kind: SymptomKind, versions: str) -> str:
    return _ABSENT.get(kind, "The script ran to the end without error on {versions}.").format(versions=versions)


def without_a_result(run: Run, kind: SymptomKind, versions: str) -> str:
    """For a run that neither shows the symptom nor lacks it."""
    shown = code((run.failure or Failure(None, run.output)).headline, 300)
    raises_nothing = kind in (SymptomKind.WRONG_RESULT, SymptomKind.WARNING, SymptomKind.SLOWDOWN, SymptomKind.HANG)
    match run.ending:
        case Ending.OVER_BUDGET:
            return f"This report's budget for {run.limit} ran out before a verdict."
        case Ending.UNBUILDABLE:
            return f"The environment could not be built: {shown}."
        case Ending.TIMED_OUT:
            return f"The script did not end in {run.seconds:.0f} s on {versions}."
        case Ending.LIMIT_EXCEEDED:
            return f"The run on {versions} was stopped: {shown}."
    if not run.failure:
        return f"The script ended on {versions}, and its run shows nothing to compare with the report."
    if raises_nothing:
        return f"On {versions} the script fails, which the report does not mention: {shown}."
    return f"On {versions} the script fails in another way: {shown}."


def unreported_failure(failure: Failure, versions: str) -> str:
    return f"The script fails on {versions}: {code(failure.headline)}."


def probed(name: str, verdict: Verdict, versions: str) -> str:
    probe = f"A generated probe for {code(name)}"
    if verdict is Verdict.REPRODUCED:
        return f"{probe} fails as reported on {versions}."
    if verdict is Verdict.NOT_REPRODUCED:
        causes = "Another version may be in use, the install may be damaged, or a local file may hide the package."
        return f"{probe} passes on {versions}. {causes} {_ASK}"
    return f"{probe} does not show the reported error on {versions}. {_ASK}"


def no_release_has(name: str, subject: str, tried: Sequence[str]) -> str:
    span = release_name(subject, f"{tried[0]} to {tried[-1]}" if len(tried) > 1 else tried[0])
    return f"No release that was tried ({span}) has {code(name)}."


def may_be_a_typo(nearest: str | None) -> str:
    if nearest:
        return f"It is likely a typo for {code(nearest)}. If not, post a short script."
    return f"It may be a typo, or come from your own code. {_ASK}"


def tests_fail(names: Sequence[str], ran: int, versions: str) -> str:
    shown = listing([*map(code, names[:3]), *([f"{len(names) - 3} more"] if len(names) > 3 else [])])
    share = f", of {ran} tests that ran" if ran > len(names) else ""
    return f"{shown} {'fails' if len(names) == 1 else 'fail'} on {versions}{share}."


def not_as_expected(versions: str) -> str:
    return f"On {versions} the script does not print what you expected."


def as_expected(versions: str) -> str:
    return f"On {versions} the script prints what you expected."


def not_as_reported(versions: str) -> str:
    return f"On {versions} the script prints something other than what you saw."


def unlike_the_post(versions: str) -> str:
    return (
        f"The script ran on {versions}. Its output is not spelt as in the report, and may or may not be the same value."
    )


def left_to_chance(versions: str) -> str:
    return f"The script ran on {versions}, and its output differs from run to run. A fixed random seed may help."


def nothing_to_compare(versions: str, *, printed: bool, drew: bool) -> str:
    if not (printed or drew):
        return f"The script ran to the end on {versions} and showed nothing. Print the value that is wrong."
    did = "printed" if printed else "drew"
    return f"The script ran on {versions}, and the report gives no output to compare with what it {did}."


def another_release_prints_it(boundary: Boundary, versions: str) -> str:
    good = release_name(boundary.package, boundary.good)
    return f"On {versions} the script does not print the output that the report asks for. On {good} it does."


def takes(seconds: float, versions: str) -> str:
    return f"The code in question takes {duration(seconds)} on {versions}."


def slower(seconds: float, versions: str, fast_seconds: float, fast_versions: str) -> str:
    return (
        f"The code in question takes {duration(seconds)} on {versions}. That is {seconds / fast_seconds:.0f} times as "
        f"long as the {duration(fast_seconds)} on {fast_versions}, in runs that took turns."
    )


def no_faster_release(factor: int) -> str:
    return f"No version that was tried is steadily {factor} times faster."


def too_quick_to_time() -> str:
    return "That is too short to compare. Give it more data."


def gradual_slowdown(factor: int) -> str:
    return f"No two neighbouring releases were seen to differ {factor} times over, so no one release is named."


def hangs(boundary: Boundary, seconds: float) -> str:
    return f"It hangs: on {release_name(boundary.package, boundary.good)} it ends in {seconds:.1f} s."


def flaky(kind: SymptomKind, present_in: int, total: int, versions: str) -> str:
    does = {SymptomKind.WRONG_RESULT: "printed what you saw", SymptomKind.WARNING: "warned"}.get(kind)
    return (
        f"The script is flaky: it {does or 'failed as reported'} in {present_in} of {total} runs on {versions}. "
        f"No release can be blamed until it {'does so' if does else 'fails'} every time; a fixed random seed may help."
    )


def always(kind: SymptomKind, environments: int, altered: int) -> str:
    otherwise = f", {altered} of them with another error at the same line" if altered else ""
    return _ALWAYS.get(kind, _FAILS_ALWAYS).format(count=environments, otherwise=otherwise)


def search_stopped(budget: str) -> str:
    return f"The search stopped when this report's budget for {budget} ran out."


def matrix_stopped(budget: str) -> str:
    return f"The requested matrix stopped when this report's budget for {budget} ran out."


def unstated_version(subject: str, version: str) -> str:
    return (
        f"The report names no release of {release_name(subject, '').strip()}. "
        f"What it describes does not show on {version}, so other releases were tried."
    )


def only_together(changed: Sequence[str]) -> str:
    names = listing(changed[:8] or ["the set of packages"])
    return f"The script passes when {names} change together, but with no one change."


def not_ruled_out(boundary: Boundary, others: Sequence[str]) -> str:
    return (
        f"The runs on {release_name(boundary.package, boundary.good)} and {boundary.bad} also differ in "
        f"{listing(others[:8])}, which could not be ruled out as the cause."
    )


def altered(boundary: Boundary, run: Run) -> str | None:
    """What the bad side of a boundary shows in place of the reported symptom."""
    release = release_name(boundary.package, boundary.bad)
    if not run.failure:
        return f"On {release} it prints something else again: {code(run.shown)}." if run.shown else None
    does = "gives another warning" if run.ending is Ending.FINISHED else "fails with another error"
    return f"On {release} the same line {does}: {code(run.failure.headline)}."


def not_minimised(limit: int | None = None) -> str:
    cause = f"needs over {limit} statements" if limit else "is very long, or is not valid on the service's own Python"
    return f"The script could not be cut down to a minimal one, as it {cause}."


def announced(boundary: Boundary, warning: str) -> str:
    return f"{release_name(boundary.package, boundary.good)}, the last good release, warns: {code(warning, 400)}"


def only_the_newest(failing: Sequence[str]) -> str:
    """`failing` are the newest releases that were seen to fail."""
    if not failing:
        return "Other releases were not searched, as this looks like a mistake in the script."
    subject = f"The newest release{'s' * (len(failing) > 1)}, {listing(failing)},"
    return f"{subject} {'fail' if len(failing) > 1 else 'fails'} too. Older releases were not searched."


def own_check(word: str, line: int) -> str:
    return f"The error comes from the script's own `{word}` on line {line}. No patch takes such a check away."
