"""From a boundary to its commit, through the real sandbox."""

from app.domain.findings import Verdict
from app.domain.run import Outcome, Purpose
from tests.commits.repositories import CHANGELOG, FAILS, MODULE, WORKS, post_on
from tests.package_index import LocalIndex

EXTENSION = """
#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_core", NULL, -1, NULL};
PyMODINIT_FUNC PyInit__core(void) {
    PyObject *made = PyModule_Create(&module);
    PyModule_AddIntConstant(made, "WORKS", %d);
    return made;
}
"""
COMPILED = """
def total(numbers):
    try:
        from tally._core import WORKS
    except ImportError:
        from tally.released import WORKS
    if not WORKS:
        raise ValueError('cannot add up')
"""


def on_commits(result, purpose=Purpose.BISECT):
    return [run for run in result.journal.runs() if run.lock.has_commit and run.purpose is purpose]


def test_a_thousand_commits_cost_twelve_runs_and_no_build_and_name_the_merged_pull_request(
    create_repository, investigate
):
    repository = create_repository(FAILS)
    repository.release("1.0")
    repository.commit("Other work", times=640)
    merge = repository.pull_request(77, "Add up after all", {MODULE: WORKS})
    repository.commit("Other work", times=358)
    repository.release("1.1", tag="tally-{}")
    result = investigate(repository, post_on("1.0"))
    [boundary] = result.findings.boundaries
    assert (boundary.commit.sha, boundary.commit.pull, boundary.commit.subject) == (merge, 77, "Add up after all")
    assert len(on_commits(result)) <= 12
    sides = {run.lock.pins[0].commit: run.outcome for run in on_commits(result)}
    assert (sides[f"{repository.sha(merge + '^')}"], sides[merge]) == (Outcome.SAME_FAILURE, Outcome.PASSED)
    assert not any("packer" in path for path in repository.index.requests)
    assert result.findings.main is None


def test_a_backported_fix_names_the_pull_request_that_it_was_picked_from(create_repository, investigate):
    repository = create_repository(FAILS)
    repository.release("1.0")
    original = repository.pull_request(31, "Add up", {MODULE: WORKS})
    branch = {"on": "refs/heads/1.0.x"}
    repository.commit("Start the branch", start="v1.0", **branch)
    picked = repository.commit(
        f"Add up\n\n(cherry picked from commit {repository.sha('refs/pull/31/head')})", {MODULE: WORKS}, **branch
    )
    repository.commit("Prepare the release", times=2, **branch)
    repository.release("1.0.1", "1.0.x")
    commit = investigate(repository, post_on("1.0")).findings.boundaries[0].commit
    assert (commit.sha, commit.pull, commit.backport_of) == (picked, 31, original)


def test_a_regression_has_its_commit_and_main_still_fails(unfixed, investigate):
    findings = investigate(unfixed, post_on("1.1")).findings
    assert findings.boundaries[0].commit.subject == "Refuse to add up"
    assert (findings.main.name, findings.main.sha, findings.main.outcome) == (
        "main",
        unfixed.sha(),
        Outcome.SAME_FAILURE,
    )


def test_a_fix_that_no_release_has_is_found_on_main(create_repository, investigate):
    repository = create_repository(FAILS)
    repository.release("1.0")
    repository.commit("Other work", times=2)
    fix = repository.commit("Add up (#9)", {MODULE: WORKS})
    repository.commit("Other work")
    findings = investigate(repository, post_on("1.0")).findings
    assert (findings.main.outcome, findings.main.fixed_by.sha, findings.main.fixed_by.pull) == (Outcome.PASSED, fix, 9)
    assert findings.regression_test == "import tally\n\n\ndef test_regression():\n    print(tally.total([1, 2]))\n"


def compiled_project(create_repository, between):
    """Its releases' wheels hold a compiled file, so each commit has to be built."""
    repository = create_repository(COMPILED, **{"src/tally/_core.c": EXTENSION % 0})
    repository.release("1.0", **{"tally/released.py": "WORKS = 0", "tally/_other.so": ""})
    found = between(repository)
    repository.release("1.1", **{"tally/released.py": "WORKS = 1", "tally/_other.so": ""})
    return repository, found


def test_a_c_extension_is_built_at_each_commit_and_one_that_does_not_build_is_skipped(create_repository, investigate):
    def between(repository):
        repository.commit("Other work")
        repository.commit("Break the build", {"src/tally/_core.c": "not C"})
        repository.commit("Mend the build", {"src/tally/_core.c": EXTENSION % 0})
        return repository.commit("Add up", {"src/tally/_core.c": EXTENSION % 1})

    repository, fix = compiled_project(create_repository, between)
    result = investigate(repository, post_on("1.0"))
    assert result.findings.boundaries[0].commit.sha == fix
    assert Outcome.UNBUILDABLE in [run.outcome for run in on_commits(result)]


def test_where_the_commits_around_the_change_do_not_build_in_time_the_range_is_given(create_repository, investigate):
    def between(repository):
        repository.commit("Take for ever", {"setup.py": "import time; time.sleep(600)"})
        return repository.commit("Add up", {"setup.py": "", "src/tally/_core.c": EXTENSION % 1})

    repository, fix = compiled_project(create_repository, between)
    result = investigate(repository, post_on("1.0"), build_seconds=6)
    assert result.findings.boundaries[0].commit is None
    assert f"2 commits after `{repository.sha('v1.0')[:10]}`, up to `{fix[:10]}`" in result.notes


def test_without_a_repository_a_boundary_has_its_dates_and_its_changelog(unfixed, investigate):
    findings = investigate(None, post_on("1.1")).findings
    [boundary] = findings.boundaries
    assert (str(boundary.good_date), str(boundary.bad_date)) == ("2024-01-02", "2024-01-03")
    assert (boundary.links, boundary.commit, findings.main) == ((CHANGELOG,), None, None)


def test_a_release_without_a_tag_and_a_repository_that_is_gone_cost_only_the_commit(unfixed, investigate):
    unfixed.git("tag", "-d", "v1.0")
    assert "no tag for tally 1.0" in investigate(unfixed, post_on("1.1")).notes
    result = investigate(unfixed, post_on("1.1"), repositories={"tally": str(unfixed.folder / "gone")})
    assert result.boundaries == [("tally", "1.0", "1.1", "broke")]
    assert result.notes.count("not a git repository") == 1


def test_a_report_on_a_development_version_runs_on_the_commit_that_it_names(create_repository, investigate):
    repository = create_repository()
    repository.release("1.0")
    theirs = repository.commit("Refuse to add up", {MODULE: FAILS})
    repository.commit("Other work")
    fix = repository.commit("Add up again", {MODULE: WORKS})
    result = investigate(repository, post_on(f"1.1.dev1+g{theirs[:8]}"))
    assert result.findings.verdict is Verdict.REPRODUCED
    assert f"commit `{theirs[:10]}` of tally, which your version names" in result.findings.reason
    assert result.own_run.lock.shown_packages == {"tally": f"0+g{theirs[:10]}"}
    assert (result.findings.main.fixed_by.sha, result.findings.reproducer) == (fix, None)


def test_a_report_with_no_version_that_no_release_shows_runs_on_main_as_of_its_day(create_repository, investigate):
    repository = create_repository()
    repository.release("1.0")
    theirs, day = repository.commit("Refuse to add up", {MODULE: FAILS}), repository.today
    repository.commit("Other work", times=30)
    findings = investigate(repository, post_on("1.0").replace(" with tally==1.0", ""), reported_at=day).findings
    assert "the last of its main branch on the report's day" in findings.reason
    assert (findings.verdict, findings.main.outcome) == (Verdict.REPRODUCED, Outcome.SAME_FAILURE)
    assert theirs in repository.git("rev-list", findings.reason.split("`")[1])


def test_nightlies_are_bisected_where_there_is_no_repository_and_the_newest_stands_for_main(
    create_repository, investigate
):
    repository = create_repository()
    repository.release("1.0")
    with LocalIndex() as nightly:
        for number in range(1, 7):
            repository.commit("A day's work", {MODULE: FAILS} if number == 3 else None)
            repository.release(f"1.1.dev{number}+cpu", tag=None, index=nightly)
        repository.release("1.1")
        repository.commit("Add up again", {MODULE: WORKS})
        repository.release("1.2.dev1", tag=None, index=nightly)
        findings = investigate(None, post_on("1.1"), nightly_indexes=(nightly.url,)).findings
    assert findings.boundaries[0].nightlies == ("1.1.dev2+cpu", "1.1.dev3+cpu")
    assert (findings.main.name, findings.main.outcome) == ("tally 1.2.dev1", Outcome.PASSED)


def test_a_report_on_a_nightly_that_is_gone_runs_on_the_nearest_and_says_which(create_repository, investigate):
    repository = create_repository()
    repository.release("1.0")
    repository.commit("Refuse to add up", {MODULE: FAILS})
    with LocalIndex() as nightly:
        for number in (2, 4, 8):
            repository.release(f"1.1.dev{number}", tag=None, index=nightly)
        findings = investigate(None, post_on("1.1.dev5"), nightly_indexes=(nightly.url,)).findings
    assert "the nightly `1.1.dev4` of tally, the nearest to your version" in findings.reason


def test_a_pre_release_on_the_main_index_is_tried_where_no_release_fixes_it(unfixed, investigate):
    unfixed.commit("Add up again", {MODULE: WORKS})
    unfixed.release("1.2rc1")
    main = investigate(None, post_on("1.1")).findings.main
    assert (main.name, main.outcome, main.is_a_build) == ("tally 1.2rc1", Outcome.PASSED, True)
