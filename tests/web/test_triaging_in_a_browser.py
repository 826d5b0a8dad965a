"""A maintainer's morning, on the embedded service and on PostgreSQL with a broker."""

import re
from contextlib import ExitStack
from dataclasses import replace
from datetime import date

import pytest
from playwright.sync_api import expect

from app.access import callers
from app.curation import drafts, entries, groups
from app.domain.commit import Commit
from app.domain.findings import Blame, Boundary, Change, Findings, Verdict
from app.reports import lifecycle, queries
from app.store.models import Base
from app.store.records import Submission
from app.web.site import create_site
from tests.bots.desk import NEEDS_SCRIPT, UNKNOWN_POST, Desk
from tests.bots.github_site import GitHubSite
from tests.bots.stand_in import Answer
from tests.reports.samples import idle_service, take_job
from tests.servers import Redis
from tests.web.clients import served
from tests.web.tabs import PHONE, follow, press, press_twice, sees, serious_faults

CALLER = callers.Caller("someone", trusted=True)
PROXIES = "TypeError: Client.__init__() got an unexpected keyword argument 'sprockets'"
SPOOL = "ValueError: the spool was wound 12 times before its tension was measured"
WARP = "RuntimeError: the warp snapped while the shuttle was still in the shed"
INFINITY = "OverflowError: cannot convert float infinity to integer"
BROKE = Boundary("loom", "1.4", "1.5", Change.BROKE, exact=True)


@pytest.fixture(scope="module", params=[pytest.param("embedded", marks=pytest.mark.heavy), "postgresql and a broker"])
def running(request, tmp_path_factory):
    with ExitStack() as stack:
        parts = {"lease_seconds": 3600, "retry_seconds": 600}
        if request.param != "embedded":
            broker = Redis(tmp_path_factory.mktemp("redis"))
            broker.start()
            stack.callback(broker.stop)
            parts |= {
                "broker_url": broker.url,
                "database_url": request.getfixturevalue("postgres_server").create_database(),
            }
        service = stack.enter_context(idle_service(tmp_path_factory.mktemp("triage"), **parts))
        yield service, stack.enter_context(served(create_site(service)))


@pytest.fixture
def service(running):
    with running[0].database.write() as session:
        for table in reversed(Base.metadata.sorted_tables):
            session.execute(table.delete())
    return running[0]


@pytest.fixture
def signed_in(running, service, open_tab):
    key = callers.create_key(service.database, "maintainer")

    def signed_in(path):
        tab = open_tab(running[1], viewport=PHONE)
        tab.context.add_cookies([{"name": "reprobot_key", "value": key, "url": running[1]}])
        tab.goto(path)
        return tab

    return signed_in


def raised_in(package, error):
    frame = f'  File "/venv/lib/python3.11/site-packages/{package}/scales.py", line 9, in ticks'
    return f'Traceback (most recent call last):\n  File "mine.py", line 2, in <module>\n{frame}\n{error}'


def triaged(service, error, *boundaries, verdict=Verdict.REPRODUCED, **found):
    report = lifecycle.submit(service, Submission(traceback=error), CALLER).report
    take_job(service).finish(Findings(verdict, boundaries=boundaries, **found))
    return queries.get_report(service, report.id)


def listed(tab, *errors):
    expect(tab.locator(".rows .title")).to_have_text(list(errors))


def tick(tab, *errors):
    for error in errors:
        tab.get_by_role("checkbox", name=error).check()


def test_filters_go_by_the_evidence_of_all_a_groups_reports(service, signed_in):
    first = triaged(
        service, PROXIES, Boundary("httpx", "0.27.2", "0.28.0", Change.BROKE, exact=True), blame=Blame.LIBRARY
    )
    triaged(service, PROXIES, Boundary("httpx", "0.28.3", "0.28.2", Change.FIXED, exact=True))
    triaged(service, PROXIES, verdict=Verdict.NEEDS_INFO)
    triaged(service, SPOOL, blame=Blame.SCRIPT)
    triaged(service, "Segmentation fault (core dumped)", verdict=Verdict.NEEDS_INFO)
    tab = signed_in("/inbox")
    tab.get_by_label("Package").fill("HTTPX")
    press(tab, "Apply")
    listed(tab, PROXIES)
    for label, choice, error in (
        ("Suggested action", "Close as fixed", PROXIES),
        ("Blame", "The script", SPOOL),
        ("Symptom", "Crash", "Segmentation fault (core dumped)"),
    ):
        tab.goto("/inbox")
        tab.get_by_label(label).select_option(label=choice)
        press(tab, "Apply")
        listed(tab, error)
    tab.goto(f"/groups/{first.group}")
    for words in ("first bad 0.28.0", "0.28.3", "Package httpx"):
        expect(tab.locator("main")).to_contain_text(words, use_inner_text=True)


def test_handled_group_leaves_the_queue_and_comes_back_with_what_is_new(service, signed_in):
    spool, warp = triaged(service, SPOOL, BROKE), triaged(service, WARP)
    tab = signed_in("/inbox")
    tick(tab, SPOOL, WARP)
    press_twice(tab, "Mark as handled")
    sees(tab, "All done")

    triaged(service, SPOOL, BROKE)
    lifecycle.rerun(service, warp.id, CALLER)
    tab.reload()
    listed(tab, SPOOL)
    sees(tab, "1 new report since it was handled")
    take_job(service).finish(Findings(Verdict.REPRODUCED, boundaries=(replace(BROKE, change=Change.FIXED),)))
    tab.reload()
    sees(tab, "Another action since it was handled")
    assert serious_faults(tab) == []

    tab.goto(f"/groups/{spool.group}")
    expect(tab.get_by_text("New", exact=True)).to_have_count(1)
    # A report that comes while the page is open has not been seen.
    triaged(service, SPOOL, BROKE)
    press(tab, "Mark as handled")
    sees(tab, "1 new report since it was handled")


def test_tick_stays_off_other_groups_after_back(service, signed_in):
    triaged(service, SPOOL)
    tab = signed_in("/inbox")
    tick(tab, SPOOL)
    follow(tab, "All reports")
    sees(tab, "Newest first")
    triaged(service, WARP)
    tab.go_back()
    expect(tab.get_by_role("checkbox", name=WARP)).not_to_be_checked()


def test_groups_of_one_commit_are_offered_merged_after_a_question_and_parted_by_name(service, signed_in):
    commit = Commit("c0ffee" * 6 + "abcd", "Wind faster", date(2025, 1, 2))
    spool = triaged(service, SPOOL, replace(BROKE, commit=commit))
    triaged(service, SPOOL)
    triaged(service, WARP, replace(BROKE, commit=commit))
    triaged(service, PROXIES, replace(BROKE, commit=replace(commit, sha="f" * 40)))
    triaged(service, INFINITY, BROKE)
    tab = signed_in(f"/groups/{spool.group}")
    expect(tab.locator("#alike li")).to_contain_text(["the same commit of loom", "good on 1.4, bad on 1.5"])
    expect(tab.locator("#alike .title")).to_have_text([WARP, INFINITY])
    follow(tab, "Merge…")
    expect(tab.locator("section")).to_contain_text([f"1 report would move out of {WARP}", f"And into {SPOOL}"])
    assert (len(groups.list_groups(service).items), serious_faults(tab)) == (4, [])
    press_twice(tab, "Merge them")
    sees(tab, "Merged.")
    tick(tab, WARP)
    press_twice(tab, "Split off what is ticked")
    sees(tab, "Split off.")
    expect(tab.get_by_role("heading", level=1)).to_have_text(WARP)


def test_mistakes_leave_the_maintainer_where_they_were(service, signed_in):
    triaged(service, SPOOL)
    tab = signed_in("/inbox?verdict=maybe")
    expect(tab.locator(".lead")).to_have_text(re.compile(r"^verdict: It must be 'reproduced', [^:]+$"))
    follow(tab, "Go to the inbox")
    press(tab, "Merge…")
    sees(tab, "Tick at least two groups")
    follow(tab, SPOOL)
    tab.get_by_label("Merge into another group").fill("nothing")
    press(tab, "Merge…")
    sees(tab, "That names no group.")
    expect(tab.get_by_role("heading", level=1)).to_have_text(SPOOL)
    follow(tab, "Write an entry for it")
    tab.get_by_label("Id", exact=False).first.fill("Not a slug")
    press(tab, "Publish")
    expect(tab.get_by_role("alert")).to_contain_text("Id: Use only lower-case letters, digits and hyphens")
    expect(tab.get_by_role("alert")).to_contain_text("Fill in Title; Cause; Fix.")


@pytest.mark.parametrize("kind", ["draft", "entry"])
def test_second_editor_is_shown_the_first_ones_change_and_loses_nothing(service, signed_in, kind):
    triaged(service, SPOOL, BROKE)
    [draft] = drafts.list_drafts(service).items
    if kind == "entry":
        drafts.publish(service, draft.id)
    path, save = (
        (f"/drafts/{draft.id}", "Save the draft")
        if kind == "draft"
        else (f"/known-issues/{draft.id}/edit", "Save and publish")
    )
    first, second = signed_in(path), signed_in(path)
    first.get_by_label("Title").fill("The first title")
    press_twice(first, save)
    expect(first.get_by_role("status").first).to_be_visible()
    second.get_by_label("Title").fill("The second title")
    press(second, save)
    sees(second, "It has been changed since you opened it")
    sees(second, "The first title")
    expect(second.get_by_label("Title")).to_have_value("The second title")
    press(second, save)
    expect(second.locator(".notice.good")).to_be_visible()


def test_merged_draft_is_published_as_proposed_and_keeps_to_its_frames(service, signed_in):
    ours = triaged(service, raised_in("loom", INFINITY), BROKE)
    other = triaged(service, raised_in("loom", WARP), BROKE)
    unrelated = triaged(service, raised_in("abacus", INFINITY), verdict=Verdict.NEEDS_INFO)
    groups.merge(service, other.group, into=ours.group)
    tab = signed_in(f"/groups/{ours.group}")
    follow(tab, "Review its draft")
    sees(tab, "It would match 2 of 3 reports. Its other conditions keep out 1", "#reach")
    press_twice(tab, "Publish")
    sees(tab, "Published.")
    [entry] = groups.get_group(service, ours.group).known_issues
    tab.goto(f"/groups/{ours.group}")
    expect(tab.get_by_role("link", name=entry)).to_be_visible()
    assert groups.get_group(service, unrelated.group).known_issues == ()
    assert triaged(service, INFINITY).recognition.advice.matches == ()

    tab.goto(f"/known-issues/{entry}/edit")
    tab.get_by_text("Delete this entry", exact=True).click()
    press_twice(tab, "Yes, delete this entry")
    sees(tab, "The entry was deleted.")
    assert not entries.is_own(service, entry)


def test_rerun_and_dismissal_that_arrive_twice_act_once(service, signed_in):
    report = triaged(service, SPOOL, BROKE)
    tab = signed_in(f"/drafts/{drafts.list_drafts(service).items[0].id}")
    tab.get_by_text("Dismiss this draft", exact=True).click()
    press_twice(tab, "Yes, dismiss this draft")
    sees(tab, "will not be drafted again")
    tab.goto(f"/reports/{report.id}")
    press_twice(tab, "Rerun")
    assert queries.get_report(service, report.id).revision == 2


@pytest.fixture
def held(service, monkeypatch):
    """A bot in review mode, and its thread whose reply is held."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with GitHubSite() as forum:
        desk = Desk(service, forum)
        desk.configure(bot_mode="review")
        thread = forum.open(UNKNOWN_POST)
        desk.work()
        desk.conclude(NEEDS_SCRIPT)
        yield desk, thread
        desk.bots.close()


def test_approved_reply_says_why_it_waits_until_it_is_posted(service, signed_in, held):
    desk, thread = held
    tab = signed_in("/replies")
    lifecycle.rerun(service, desk.reports()[0].id, CALLER)
    press_twice(tab, "Approve")
    desk.work()
    sees(tab, "The report is being run again.", "#decided")

    desk.site.fail(desk.site.is_write, Answer(403, {"message": "Issue is locked"}))
    desk.conclude(NEEDS_SCRIPT)
    follow(tab, "Refresh")
    sees(tab, "The forum refused", "#decided")
    sees(tab, "Issue is locked", "#decided")
    assert serious_faults(tab) == []
    desk.skip_waits()
    follow(tab, "Refresh")
    expect(tab.locator("#decided .badge")).to_have_text("Posted")
    assert len(desk.site.replies(thread)) == 1


def test_reply_to_a_thread_that_was_closed_is_shown_as_not_posted(service, signed_in, held):
    desk, thread = held
    tab = signed_in("/replies")
    press(tab, "Approve")
    sees(tab, "Approved, not posted yet", "#decided")
    desk.site.close(thread)
    desk.work()
    follow(tab, "Refresh")
    expect(tab.locator("#decided .badge")).to_have_text("Not posted")
    sees(tab, "The thread is closed or answered.", "#decided")


def test_discarded_reply_stays_away_after_a_rerun_until_the_findings_change(service, signed_in, held):
    desk, thread = held
    tab = signed_in("/replies")
    press_twice(tab, "Discard")
    reworded = replace(NEEDS_SCRIPT, reason="There is still no script.")
    for findings, words in ((reworded, "Nothing is waiting"), (Findings(Verdict.REPRODUCED), "findings have changed")):
        lifecycle.rerun(service, desk.reports()[0].id, CALLER)
        desk.site.comment(thread, "Anyone?", "passer_by")
        desk.work()
        desk.conclude(findings)
        tab.goto("/replies")
        sees(tab, words)
