"""When the bot speaks and what it reads, alike on every forum."""

import pytest

from app.domain.findings import Findings, Verdict
from app.replies.posts import WITHDRAWN
from tests.bots.desk import INCONCLUSIVE, NEEDS_SCRIPT, UNKNOWN_POST, UNKNOWN_SCRIPT
from tests.bots.stand_in import Answer
from tests.reports.samples import FINDINGS, POST, QUESTION, finish_job

on_discourse = pytest.mark.parametrize("site", ["discourse"], indirect=True)


def test_known_issue_is_told_at_once_and_the_same_reply_then_gets_the_runs(desk, site):
    thread = site.open(POST)
    desk.deliver()
    assert site.requests == []
    desk.work()
    [first] = site.replies(thread)
    assert "looks like a known issue" in first
    assert "It rests on no run so far." in first

    finish_job(desk.service)
    desk.work()
    [reply], [report] = site.replies(thread), desk.reports()
    assert reply.startswith("**Reproduced.**")
    assert "last good 1.5.3, first bad 2.0.0" in reply
    assert f"<https://triage.example.org/reports/{report.id}>" in reply
    assert (len(site.writes()), desk.waits(), report.case.trusted) == (2, [], False)


@pytest.mark.parametrize("site", ["discourse", "discussion"], indirect=True)
def test_asks_once_and_answers_in_the_same_reply_when_the_reporter_adds_the_script(desk, site):
    thread = site.open(UNKNOWN_POST)
    desk.work()
    assert site.replies(thread) == []
    desk.conclude(NEEDS_SCRIPT)
    [request] = site.replies(thread)
    assert request.count("Post a short one that shows the problem.") == 1

    site.comment(thread, "Mine is\n\n```python\nimport other\nother.thing()\n```", "passer_by")
    site.comment(thread, "Thanks, I will look for it.")
    desk.work()
    assert (desk.reports()[0].revision, len(site.writes())) == (1, 1)

    site.comment(thread, UNKNOWN_SCRIPT)
    desk.work()
    [script] = desk.reports()[0].case.reading.scripts
    assert "gizmo.Drive" in script.code
    desk.conclude(FINDINGS)
    [reply] = site.replies(thread)
    assert reply.startswith("**Reproduced.**")


@on_discourse
def test_request_gives_way_to_a_known_issue_at_once_but_a_result_stays_while_it_is_run_again(desk, site):
    thread = site.open(UNKNOWN_POST)
    desk.work()
    desk.conclude(NEEDS_SCRIPT)
    site.edit(thread, POST)
    desk.work()
    assert "looks like a known issue" in site.replies(thread)[0]
    desk.conclude(FINDINGS)
    site.comment(thread, "This is with numpy 1.26.4.")
    desk.work()
    assert (desk.reports()[0].status, site.replies(thread)[0][:15]) == ("queued", "**Reproduced.**")


@pytest.mark.parametrize("site", ["issue"], indirect=True)
def test_edit_replaces_the_text_and_a_reply_that_no_longer_holds(desk, site):
    thread = site.open(POST)
    desk.work()
    site.edit(thread, UNKNOWN_POST)
    desk.work()
    assert "pandas" not in desk.report_text()
    desk.conclude(INCONCLUSIVE)
    [reply] = site.replies(thread)
    assert reply.startswith("**Could not tell.**")
    assert "known issue" not in reply


def test_deleting_the_thread_deletes_its_report(desk, site):
    thread = site.open(POST)
    desk.work()
    site.delete(thread)
    desk.work()
    assert (desk.reports(), desk.waits()) == ([], [])


def test_losing_access_keeps_the_report_and_the_reply_catches_up_afterwards(desk, site):
    thread = site.open(POST)
    desk.work()
    desk.bots.start_polling()
    site.shut_out()
    desk.conclude(FINDINGS)
    [report] = desk.reports()
    assert len(site.writes()) == 1
    site.shut_out(undo=True)
    desk.skip_waits()
    assert (desk.reports()[0].id, site.replies(thread)[0][:15]) == (report.id, "**Reproduced.**")


def test_proxy_that_finds_nothing_deletes_no_report(desk, site):
    site.open(POST)
    desk.work()
    site.fail(lambda _: True, Answer(404, "<html>No such site</html>"), times=99)
    desk.conclude(FINDINGS)
    assert (len(desk.reports()), len(desk.waits())) == (1, 1)


def test_hidden_posts_are_neither_read_nor_obeyed(desk, site):
    thread = site.open(POST)
    site.comment(thread, UNKNOWN_SCRIPT, hidden=True)
    site.comment(thread, "@reprobot stop", "maintainer", hidden=True)
    desk.work()
    assert "gizmo" not in desk.report_text()


@on_discourse
def test_post_deleted_by_its_author_takes_the_report_and_the_replys_text_with_it(desk, site):
    thread = site.open(POST)
    desk.work()
    site.edit(thread, "(topic deleted by author)", user_deleted=True)
    desk.work()
    assert (desk.reports(), site.replies(thread)) == ([], [WITHDRAWN])

    site.edit(thread, POST, user_deleted=False)
    desk.work()
    [reply] = site.replies(thread)
    assert "known issue" in reply


def test_questions_robots_and_solved_or_long_dead_threads_get_no_report(desk, site):
    site.open(QUESTION)
    site.open(POST, by_bot=True)
    site.solve(site.open(POST), "Use concat.")
    site.comment(site.open(POST, days_ago=400), "Any news?", "passer_by")
    desk.work()
    assert (desk.reports(), site.writes(), desk.waits()) == ([], [], [])


@on_discourse
@pytest.mark.parametrize("verdict", [Verdict.INCONCLUSIVE, Verdict.NOT_REPRODUCED])
def test_silent_without_a_result_or_anything_to_ask_for(desk, site, verdict):
    site.open(f"{UNKNOWN_POST}\n\n{UNKNOWN_SCRIPT}")
    desk.work()
    desk.conclude(Findings(verdict, "So it went."))
    assert site.writes() == []


@on_discourse
def test_thread_that_is_solved_during_the_investigation_gets_no_reply(desk, site):
    thread = site.open(UNKNOWN_POST)
    desk.work()
    site.solve(thread, "Align the sprocket first.")
    desk.conclude(NEEDS_SCRIPT)
    assert site.writes() == []


@on_discourse
def test_open_fence_and_quotes_of_others_stay_out_of_the_script(desk, site):
    thread = site.open(UNKNOWN_POST.removesuffix("\n```"))
    site.comment(thread, "Try\n```python\nimport wrong\nwrong.call()\n```", "helper")
    site.comment(thread, '[quote="helper, post:2, topic:1"]\nimport wrong\n[/quote]\n> wrong.call()\n\nNo luck.')
    site.comment(thread, UNKNOWN_SCRIPT)
    desk.work()
    assert "wrong" not in desk.report_text()
    reading = desk.reports()[0].case.reading
    assert reading.scripts[0].code.startswith("import gizmo")
    assert reading.failure.message == "the sprocket is not aligned with its chain"


@pytest.mark.parametrize("site", ["discourse", "issue"], indirect=True)
def test_maintainers_stop_rerun_and_test_and_each_command_counts_once(desk, site):
    thread = site.open(POST)
    desk.work()
    site.comment(thread, "@reprobot stop", "maintainer")
    site.comment(thread, "@reprobot rerun", "passer_by")
    site.comment(thread, "Do not write\n> @reprobot rerun\n\n```\n@reprobot rerun\n```", "maintainer")
    desk.conclude(FINDINGS)
    assert (desk.reports()[0].revision, len(site.writes())) == (1, 1)

    site.comment(thread, "Let us see.\n@reprobot test Pandas==2.2.0 pandas==1.5.3, python==3.12", "maintainer")
    desk.work()
    assert desk.reports()[0].case.matrix == {"pandas": ("2.2.0", "1.5.3"), "python": ("3.12",)}
    site.comment(thread, "@reprobot rerun", "maintainer")
    desk.work()
    desk.conclude(FINDINGS)
    [report], [reply] = desk.reports(), site.replies(thread)
    assert (report.revision, report.case.trusted, list(report.case.matrix)) == (3, False, ["pandas", "python"])
    assert reply.startswith("**Reproduced.**")


@on_discourse
@pytest.mark.parametrize("arguments", ["", "pandas>=2", "./local==1.0"])
def test_faulty_test_command_is_explained_and_runs_nothing(desk, site, arguments):
    thread = site.open(POST)
    desk.work()
    desk.conclude(FINDINGS)
    site.comment(thread, f"@triage_bot test {arguments}", "maintainer")
    desk.work()
    assert desk.reports()[0].revision == 1
    assert "was not understood" in site.replies(thread)[0]


@on_discourse
def test_maintainer_can_call_the_bot_into_an_old_thread_and_hears_back_whatever_the_verdict(desk, site):
    thread = site.open(UNKNOWN_POST, days_ago=400)
    site.comment(thread, "@reprobot rerun", "maintainer")
    desk.work()
    desk.conclude(INCONCLUSIVE)
    [report] = desk.reports()
    assert (report.case.today - report.case.reported_at).days >= 400
    assert site.replies(thread)[0].startswith("**Could not tell.**")


def test_polling_finds_new_threads_and_deletions_and_leaves_old_threads_alone(desk, site):
    site.open(POST, days_ago=2)
    site.deliveries.clear()
    desk.bots.start_polling()
    desk.work()
    thread = site.open(POST)
    for _ in range(3):
        site.open(QUESTION)
    site.deliveries.clear()
    desk.skip_waits()
    assert (len(desk.reports()), len(site.replies(thread))) == (1, 1)
    assert desk.waits() == [pytest.approx(120, abs=60)]

    site.delete(thread)
    site.deliveries.clear()
    desk.skip_waits()
    assert desk.reports() == []


@on_discourse
def test_advice_about_a_mistake_waits_for_the_runs(desk, site):
    error = "IndexError: too many indices for array: array is 1-dimensional, but 2 were indexed"
    thread = site.open(f"```python\nimport numpy as np\nnp.ones(3)[:, 0]\n```\n\n```\n{error}\n```")
    desk.work()
    assert site.replies(thread) == []
    desk.conclude(INCONCLUSIVE)
    assert "looks like a known issue" in site.replies(thread)[0]
