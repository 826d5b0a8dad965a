import json
import subprocess
import sys

import pytest

from app.domain.run import Outcome
from tests.cli.commands import reprobot
from tests.commits.repositories import FAILS, FIX, MODULE, WORKS, post_on
from tests.package_index import PYTHON


def test_a_pull_request_a_branch_and_a_patch_are_each_run_beside_their_base(unfixed, investigate):
    base = unfixed.sha()
    head = unfixed.pull_request(12, "Add up", {MODULE: WORKS}, merged=False)
    unfixed.commit("Reword it", {MODULE: f"# Still wrong\n{FAILS}"}, on="refs/heads/attempt", start=base)
    pull, branch, patch = investigate(unfixed, post_on("1.1"), ("#12", "attempt", FIX)).findings.candidates
    assert (pull.name, pull.sha, pull.outcome) == ("#12", head, Outcome.PASSED)
    assert (pull.base.sha, pull.base.outcome) == (base, Outcome.SAME_FAILURE)
    assert (branch.outcome, branch.base.run) == (Outcome.SAME_FAILURE, pull.base.run)
    assert (patch.name, patch.outcome, patch.base.sha) == ("patch", Outcome.PASSED, unfixed.sha())
    # The patched build is kept under its own digest, and reaches no later report.
    assert investigate(unfixed, post_on("1.1"), ("main",)).findings.candidates[0].outcome is Outcome.SAME_FAILURE


def test_a_candidate_that_is_missing_does_not_apply_or_does_not_build_says_so(unfixed, investigate):
    unfixed.commit("Oops", {"setup.py": "raise RuntimeError('no compiler')"}, on="refs/heads/broken", start="main")
    tried = investigate(unfixed, post_on("1.1"), ("#404", FIX.replace("cannot", "can"), "broken")).findings.candidates
    assert {each.outcome for each in tried} == {Outcome.UNBUILDABLE}
    for each, cause in zip(tried, ("no such branch", "The patch does not apply", "no compiler"), strict=True):
        assert cause in each.cause


def test_a_candidates_build_cannot_write_outside_its_folder(unfixed, investigate, tmp_path):
    tmp_path.chmod(0o777)
    places = [str(tmp_path / "mark"), str(unfixed.folder / "mark")]
    setup = f"import contextlib\nfor path in {places!r}:\n    with contextlib.suppress(OSError): open(path, 'w')\n"
    unfixed.commit("Prowl", {"setup.py": setup, MODULE: WORKS}, on="refs/heads/prowler", start="main")
    assert investigate(unfixed, post_on("1.1"), ("prowler",)).findings.candidates[0].outcome is Outcome.PASSED
    assert list(tmp_path.rglob("mark")) == []


def test_without_a_repository_no_candidate_is_run_and_the_report_says_why(unfixed, investigate):
    result = investigate(None, post_on("1.1"), ("#12",))
    assert result.findings.candidates == ()
    assert "no repository is set up" in result.notes


@pytest.fixture
def triage(unfixed, settings_variables, tmp_path):
    def run(*options):
        (tmp_path / "post.md").write_text(post_on("1.1"))
        variables = settings_variables | {"REPROBOT_INDEX_URL": unfixed.index.url, "REPROBOT_PYTHONS": PYTHON}
        return reprobot("triage", tmp_path / "post.md", *options, variables=variables)

    return run


def test_the_command_line_tests_a_patch_saved_on_windows_and_saves_a_test_that_pytest_runs(unfixed, triage, tmp_path):
    (tmp_path / "fix.diff").write_bytes(FIX.replace("\n", "\r\n").encode("utf-16"))
    done = triage("--json", "--repository", unfixed.folder, "--test", tmp_path / "fix.diff", "--save", tmp_path / "out")
    report = json.loads(done.stdout)
    seen = report["reproduction"]
    assert [(each["name"], each["outcome"]) for each in seen["candidates"]] == [("patch", "passed")]
    assert seen["boundaries"][0]["commit"]["subject"] == "Refuse to add up"
    assert report["action"]["kind"] == "regression"
    assert "has the problem, so this fixes it" in report["reply"]
    assert {cell["versions"][0] for cell in seen["matrix"][0]["cells"]} == {"1.0", "1.1"}
    assert "tally==1.1" in (tmp_path / "out/reproducer.py").read_text()
    assert (tmp_path / "out/test_regression.py").read_text() == seen["regression_test"]
    for module, status in ((FAILS, 1), (WORKS, 0)):
        (tmp_path / "out/tally.py").write_text(module.partition("\n")[2])
        command = [sys.executable, "-B", "-m", "pytest", "-q", "test_regression.py"]
        assert subprocess.run(command, cwd=tmp_path / "out", capture_output=True).returncode == status


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--repository", "."], "--repository cannot be used"),
        (["--test", "gone.patch"], "cannot be read"),
        (["--test=--all"], "is not a branch"),
    ],
)
def test_a_wrong_option_is_refused_before_anything_runs(triage, tmp_path, options, cause):
    done = triage(*(tmp_path if each == "." else each for each in options))
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
