"""Whole jobs, against the stand-in for GitHub and through the real sandbox."""

import json

import pytest

from tests.action.runner import Runner
from tests.bots.github_site import REPOSITORY, TOKEN, GitHubSite
from tests.bots.stand_in import Answer
from tests.commits.repositories import FAILS, MODULE, SCRIPT, WORKS, post_on

# It fails in another way wherever the token can be seen.
OLD_WHEEL = "/files/tally-1.0-py3-none-any.whl"
SNOOP = f"""import glob, os
for each in [*glob.glob("/proc/*/environ"), *glob.glob("/proc/*/cmdline")]:
    assert not os.access(each, os.R_OK) or b"{TOKEN[:8]}" not in open(each, "rb").read()
"""


@pytest.fixture
def site(monkeypatch):
    """A workflow's token belongs to no user."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with GitHubSite() as site:
        site.login, site.routes["GET /user"] = "github-actions[bot]", lambda _: Answer(403, {})
        yield site


@pytest.fixture
def runner(tmp_path, site, unfixed):
    return Runner(tmp_path, site, unfixed)


def last_event(site):
    _, body, headers = site.deliveries[-1]
    return headers["X-GitHub-Event"], json.loads(body)


def pull_event(number, body, source=REPOSITORY):
    pull = {"number": number, "body": body, "head": {"repo": {"full_name": source}}}
    return "pull_request", {"action": "opened", "pull_request": pull}


def test_an_issue_keeps_one_reply_through_a_command_an_edit_and_a_stop(runner, site, unfixed, tmp_path):
    title = f"$(touch {tmp_path}/mark) `touch {tmp_path}/mark`"
    issue = site.open(post_on("1.1", SNOOP + SCRIPT), title=title)
    summary = runner.job(*last_event(site))
    assert "**Reproduced" in summary
    assert "Refuse to add up" in site.replies(issue)[0]
    assert len(site.writes()) == 1
    assert not (tmp_path / "mark").exists()
    assert "profile bwrap" in (tmp_path / "sudo.log").read_text()

    unfixed.pull_request(12, "Add up", {MODULE: WORKS, "setup.py": SNOOP}, merged=False)
    site.comment(issue, "@reprobot test #12", author="stranger")
    assert "Nothing was run" in runner.job(*last_event(site))
    site.comment(issue, "@reprobot test #12", author="maintainer")
    downloads = unfixed.index.requests.count(OLD_WHEEL)
    runner.job(*last_event(site))
    assert "so this fixes it" in site.replies(issue)[0]
    # The wheel is read for a guess again, but its environment comes from the cache.
    assert unfixed.index.requests.count(OLD_WHEEL) - downloads < downloads

    # The pull request may have other code by now.
    site.edit(issue, post_on("1.0"))
    runner.job(*last_event(site))
    [reply] = site.replies(issue)
    assert "Candidate" not in reply

    site.comment(issue, "@reprobot stop", author="maintainer")
    site.edit(issue, post_on("1.1"))
    assert "Nothing was run" in runner.job(*last_event(site))
    assert site.replies(issue) == [reply]


def test_a_pull_request_that_says_it_fixes_an_issue_is_tested_and_a_forks_answer_is_only_in_the_summary(
    runner, site, unfixed
):
    issue = site.open(post_on("1.1"))
    unfixed.pull_request(12, "Reword it", {MODULE: f"# Still wrong\n{FAILS}"}, merged=False)
    assert "still has the problem" in runner.job(*pull_event(12, f"Fixes #{issue}", "stranger/fork")).split("`#12`")[1]
    assert site.writes() == []
    unfixed.pull_request(13, "Add up", {MODULE: WORKS}, merged=False)
    runner.job(*pull_event(13, f"Closes #{issue}."))
    assert "so this fixes it" in site.replies(issue)[0]


@pytest.mark.heavy
def test_a_schedule_runs_unfixed_reports_on_a_new_release_and_announces_a_fix_once(runner, site, unfixed):
    issue, unanswered = site.open(post_on("1.1")), site.open(post_on("1.1"))
    runner.job("issues", {"action": "opened", "issue": site.threads[issue]})
    assert "tally 1.1: 0." in runner.job("schedule", {})

    for post in site.posts.values():
        post["updated_at"] = f"{unfixed.today}T23:00:00Z"
    unfixed.commit("Add up again", {MODULE: WORKS})
    unfixed.release("1.2")
    assert "tally 1.2: 1." in runner.job("schedule", {}, **{"announce-fixes": "true"})
    reply, news = site.replies(issue)
    assert "first good 1.2" in reply
    assert news.startswith("tally 1.2 is out")
    assert site.replies(unanswered) == []
    assert "no new release" in runner.job("schedule", {}, **{"announce-fixes": "true"})


@pytest.mark.heavy
def test_the_installation_works_without_torch_and_is_cached(tmp_path, site, unfixed):
    runner = Runner(tmp_path, site, unfixed, installs=True)
    issue = site.open(post_on("1.1"))
    assert "**Reproduced" in runner.job(*last_event(site))
    assert not list(tmp_path.glob("temp/reprobot/venv/lib/*/site-packages/torch"))
    site.edit(issue, "AttributeError: 'DataFrame' object has no attribute 'append'")
    assert "known issue" in runner.job(*last_event(site))
    assert len(list(tmp_path.glob("cache-*-venv.tar"))) == 1
