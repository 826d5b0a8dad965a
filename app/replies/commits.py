"""The sentences about commits: plain text, with `code spans`."""

from app.domain.commit import Commit, TriedCommit
from app.domain.findings import Boundary, Change, OutputChange, Verdict
from app.domain.run import Outcome
from app.replies.answer import Answer
from app.replies.matrix import tables_of
from app.replies.outcomes import described
from app.replies.phrases import PYTHON, code, release_name

NO_REPOSITORY = "No candidate was run, as no repository is set up for a package that the script uses."
NOTHING_TO_JUDGE_BY = "No candidate was run, as one run cannot show whether a slowdown is gone."
NOT_IN_THE_REPOSITORY = "The repository has no such branch, commit or pull request."
REGRESSION_TEST = "This regression test failed on the bad side, and passed on the good one:"
OVER_BUDGET = "The report's budget was spent."

_OUTCOMES = {
    Outcome.PASSED: "passes",
    Outcome.SAME_FAILURE: "still has the problem",
    Outcome.OTHER_FAILURE: "fails in another way",
    Outcome.UNBUILDABLE: "could not be tested",
    Outcome.TIMEOUT: "ran out of time",
    Outcome.LIMIT_EXCEEDED: "hit a limit of the sandbox",
}


def short(sha: str) -> str:
    return code(sha[:10])


def named(commit: Commit) -> str:
    """A pull request's number is in a code span, so that a forum links and notifies nothing by it."""
    pull = f"pull request {code(f'#{commit.pull}')}" if commit.pull else ""
    origin = f"a backport of {pull or short(commit.backport_of)}" if commit.backport_of else pull
    about = ", ".join(filter(None, [origin, str(commit.date)]))
    return f"commit {short(commit.sha)} ({about}): {code(commit.subject, 100)}"


def behind(found: Boundary | OutputChange) -> str:
    """What runs found between the two releases, or an empty string."""
    if found.commit:
        is_fix = isinstance(found, Boundary) and found.change is Change.FIXED
        return f"Running commits shows that the {'fix' if is_fix else 'change'} came with {named(found.commit)}."
    if found.nightlies:
        return (
            f"Running nightlies shows that it came after {code(found.nightlies[0])}, and by {code(found.nightlies[1])}."
        )
    return ""


def released(boundary: Boundary) -> str:
    dates = [(boundary.good_date, boundary.good), (boundary.bad_date, boundary.bad)]
    known = sorted((day, version) for day, version in dates if day)
    return f"{known[0][1]} came out on {known[0][0]}, and {known[1][1]} on {known[1][0]}." if len(known) == 2 else ""


def newest_code(tried: TriedCommit) -> str:
    return f"the {'newest build' if tried.is_a_build else 'branch'} {code(tried.name, 80)}"


def on_main(tried: TriedCommit) -> str:
    fixed = f" The fix is {named(tried.fixed_by)}." if tried.fixed_by else ""
    return f"The {'newest build' if tried.is_a_build else 'branch'} {_outcome(tried)}{fixed}"


def still_fails_on(answer: Answer) -> str:
    """The newest code on which a run showed the symptom, where no later one ended it. Otherwise an empty string."""
    findings = answer.findings
    if findings.verdict is not Verdict.REPRODUCED or findings.boundary(Change.FIXED):
        return ""
    if findings.main:
        return findings.main.name if findings.main.outcome is Outcome.SAME_FAILURE else ""
    tables = [table for table in tables_of(answer) if table.subjects != (PYTHON,) and not table.requested]
    ran = [cell for table in tables[:1] for cell in table.cells if cell.run.outcome is not Outcome.UNBUILDABLE]
    is_there = ran and ran[-1].run.outcome is Outcome.SAME_FAILURE
    return release_name(tables[0].subjects[0], ran[-1].versions[0]) if is_there else ""


def candidate(answer: Answer, tried: TriedCommit) -> str:
    base, runs = tried.base, {run.id: run for run in answer.runs}
    if not base or not base.sha:
        return _outcome(tried)
    if not answer.knows_good and tried.run in runs and base.run in runs:
        own, without = (described(answer, runs[each.run or ""]) for each in (tried, base))
        return f"{_outcome(tried, own)} Its base, {short(base.sha)}, {without}."
    remarks = {
        (Outcome.PASSED, Outcome.SAME_FAILURE): "has the problem, so this fixes it",
        (Outcome.PASSED, Outcome.PASSED): "passes too, so this shows no fix",
        (Outcome.SAME_FAILURE, Outcome.PASSED): "passes, so this brings the problem",
    }
    remark = remarks.get((tried.outcome, base.outcome), _OUTCOMES[base.outcome].removeprefix("still "))
    return f"{_outcome(tried)} Its base, {short(base.sha)}, {remark}."


def _outcome(tried: TriedCommit, words: str | None = None) -> str:
    at = f", at {short(tried.sha)}," if tried.sha and not tried.name.startswith("patch") else ""
    cause = f": {code(tried.cause, 300)}" if tried.cause else ""
    return f"{code(tried.name, 80)}{at} {words or _OUTCOMES[tried.outcome]}{cause}."


def their_commit(project: str, sha: str, *, is_named: bool) -> str:
    why = "which your version names" if is_named else "the last of its main branch on the report's day"
    return f"commit {short(sha)} of {project}, {why}"


def their_nightly(project: str, version: str, *, is_named: bool) -> str:
    return f"the nightly {code(version)} of {project}{'' if is_named else ', the nearest to your version'}"


def on_their_build(which: str) -> str:
    return f"It happens as reported on {which}. No release that was tried shows it."


def also_ran(which: str, outcome: Outcome) -> str:
    return f"The script was also tried on {which}. That {_OUTCOMES[outcome].replace('still ', '')}."


def no_tag(project: str, version: str) -> str:
    return f"No commit was looked for, as the repository has no tag for {project} {version}."


def not_narrowed(project: str, older: str, newer: str) -> str:
    between = f"between {project} {older} and {newer}"
    return f"No commit was found {between}, as those that were tried did not build, or differ from the releases."


def range_reached(project: str, older: str, newer: str, count: int) -> str:
    span = f"{count} commits after {short(older)}, up to {short(newer)}"
    return f"The change in {project} is among the {span}. Those between did not build, or the budget ended."


def unreadable(cause: str) -> str:
    return f"The project's repository could not be read: {code(cause)}"
