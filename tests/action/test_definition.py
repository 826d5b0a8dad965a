import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from reprobot.action.events import Task, plan_for
from tests.action.runner import ACTION, ROOT

ACTIONLINT = shutil.which("actionlint") or shutil.which("actionlint", path=Path(sys.prefix, "tools/bin"))


def plan_of_pull(body, name="pull_request", source="acme/tally", association="NONE"):
    pull = {"number": 9, "body": body, "head": {"repo": {"full_name": source}}, "author_association": association}
    return plan_for(name, json.dumps({"action": "synchronize", "pull_request": pull}).encode(), "acme/tally")


@pytest.mark.parametrize(
    ("body", "issues"),
    [
        ("Fixes #3, closes: GH-4 and resolves Acme/Tally#3", [3, 4]),
        ("- [x] Closes https://github.com/acme/tally/issues/5", [5]),
        ("See #3. Fixes other/library#4. <!-- Write: fixes #1234 -->\n```\nfixes #6\n```", []),
        (None, []),
    ],
)
def test_a_pull_request_fixes_the_issues_that_github_would_close(body, issues):
    assert [task.issue for task in plan_of_pull(body).tasks] == issues


def test_a_strangers_code_is_not_built_by_a_job_that_may_write():
    assert plan_of_pull("Fixes #3", "pull_request_target", "other/fork").tasks == ()
    assert plan_of_pull("Fixes #3", "pull_request_target", "other/fork", "MEMBER").tasks == (Task(3, pull=9),)


@pytest.mark.parametrize(
    ("author", "body", "is_wanted"),
    [("reporter", "Here is the script", True), ("other", "Same here", False), ("other", "@reprobot rerun", True)],
)
def test_only_the_reporters_comments_and_commands_start_work(author, body, is_wanted):
    issue, comment = {"number": 1, "user": {"login": "reporter"}}, {"id": 2, "user": {"login": author}, "body": body}
    payload = json.dumps({"action": "created", "issue": issue, "comment": comment}).encode()
    assert bool(plan_for("issue_comment", payload, "acme/tally").tasks) == is_wanted


def test_no_expression_is_written_into_a_script_and_one_step_has_the_token():
    steps = ACTION["runs"]["steps"]
    assert not [step for step in steps if "${{" in step.get("run", "")]
    assert [step["id"] for step in steps if "inputs.token" in str(step)] == ["answer"]


@pytest.mark.skipif(not ACTIONLINT, reason="actionlint is not installed")
def test_actionlint_accepts_the_readmes_workflow_and_the_actions_own_steps(tmp_path):
    """It reads an action's steps only where they are a workflow's."""
    workflows = tmp_path / ".github/workflows"
    workflows.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    [example] = re.findall(r"```yaml\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    (workflows / "example.yml").write_text(re.sub(r"OWNER/reprobot@\w+", "./", example))
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    (workflows / "steps.yml").write_text(yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}}))
    done = subprocess.run([ACTIONLINT], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
