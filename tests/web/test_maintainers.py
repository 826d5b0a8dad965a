import re
from datetime import UTC, datetime

import pytest

from app.bots import review
from app.curation import drafts, groups
from app.domain.run import Card
from app.jobs.gpu_workers import announcing
from app.store.forums import held_replies
from app.web.routes import drafts as draft_routes
from app.web.routes import entries, inbox, operations
from app.web.routes import groups as group_routes
from app.web.site import create_site
from reprobot.wiring import open_service
from tests.reports.samples import POST, QUESTION, finish_job, take_job
from tests.web.clients import act, client_of, paste, typed, words

SPOOL = "ValueError: the spool was <i>wound</i> 12 times before its tension was measured"
ENTRY = {
    "id": "spool-wound",
    "title": "A spool was wound",
    "package": "spool",
    "cause": "It was wound.",
    "patterns": "the spool was .+ times",
    "examples.0": SPOOL,
    "fixes.0.summary": "Measure first.",
    "unproven": "There is no such package.",
}


def headlines(page):
    return [text[:10] for text in re.findall(r'class="title error"[^>]*>(.*?)</a>', page.text)]


def test_every_maintainers_route_needs_a_sign_in_and_every_action_its_own_form(stranger, maintainer):
    routes = [
        route for pages in (draft_routes, entries, group_routes, inbox, operations) for route in pages.router.routes
    ]
    assert len(routes) > 15
    for route in routes:
        [method], address = route.methods, re.sub(r"\{\w+\}", "x", route.path)
        assert stranger.request(method, address).url.path == "/sign-in", address
        if method == "POST":
            assert maintainer.post(address, data={**ENTRY, "save": "publish"}).status_code == 403, address


def test_inbox_orders_and_filters_its_groups(reporter, maintainer, service):
    assert "No reports yet" in words(maintainer.get("/inbox"))
    for text in (POST, POST, SPOOL, QUESTION):
        paste(reporter, text)
    finish_job(service)
    assert headlines(page := maintainer.get("/inbox?package=&verdict=")) == ["ValueError", "AttributeE"]
    assert ("2 reports in the last 30 days" in page.text, "<i>" in page.text) == (True, False)
    assert headlines(maintainer.get("/inbox?order=frequent")) == ["AttributeE", "ValueError"]
    assert headlines(maintainer.get("/inbox?verdict=reproduced")) == ["AttributeE"]
    assert "No group fits" in words(maintainer.get("/inbox?package=torch"))
    assert headlines(maintainer.get("/reports?status=done")) == ["No failure", "AttributeE"]


def test_groups_are_merged_into_the_largest_and_split_again(reporter, maintainer, service):
    for text in (POST, POST, SPOOL):
        paste(reporter, text)
    small, large = groups.list_groups(service).items
    page = maintainer.get("/inbox")
    assert act(maintainer, page, "/merge", group=[small.id]).status_code == 422
    page = act(maintainer, page, "/merge", group=[small.id, large.id])
    assert (page.url.path, len(headlines(page))) == (f"/groups/{large.id}", 3)

    assert "Leave at least one" in words(
        act(maintainer, page, "/split", fingerprint=[small.fingerprint, large.fingerprint])
    )
    apart = act(maintainer, page, "/split", fingerprint=small.fingerprint)
    assert headlines(apart) == ["ValueError"]
    assert len(headlines(act(maintainer, apart, "/merge", into=str(page.url)))) == 3


def test_pattern_is_previewed_before_the_rest_of_the_entry_is_written(reporter, maintainer):
    for text in (POST, SPOOL):
        paste(reporter, text)
    page = maintainer.get("/new-entry")
    assert headlines(act(maintainer, page, "", patterns=ENTRY["patterns"])) == ["ValueError"]
    assert "is not an RE2 pattern" in words(act(maintainer, page, "", patterns="spool ("))
    assert "Would match" in words(act(maintainer, page, "", **ENTRY))
    assert "Only a pattern fits" in words(act(maintainer, page, "", **ENTRY, types="KeyError"))
    assert maintainer.get("/known-issues/spool-wound").status_code == 404


def test_entry_is_written_changed_and_deleted_and_a_refusal_keeps_it(maintainer):
    page = maintainer.get("/new-entry")
    refused = act(maintainer, page, "", **ENTRY, **{"look_alikes.3": SPOOL}, save="publish")
    assert (refused.status_code, typed(refused, "look_alikes.0")) == (422, SPOOL)
    assert "Look-alike 1: The entry matches it" in words(refused)

    entry = act(maintainer, page, "", **ENTRY, save="publish")
    assert ("A spool was wound" in words(entry), "<i>" in entry.text) == (True, False)
    assert "It was rewound." in words(
        act(maintainer, entry, "/edit", **ENTRY | {"cause": "It was rewound."}, save="yes")
    )
    act(maintainer, entry, "/delete")
    assert maintainer.get(entry.url).status_code == 404


def test_draft_is_saved_without_publishing_and_can_be_dismissed(reporter, maintainer, service):
    paste(reporter, SPOOL)
    finish_job(service)
    [draft] = drafts.list_drafts(service).items
    page = maintainer.get(f"/drafts/{draft.id}")
    assert "The draft was saved" in words(act(maintainer, page, "", **ENTRY, save="draft"))
    assert "A spool was wound" in words(maintainer.get("/drafts"))
    assert maintainer.get("/known-issues/spool-wound").status_code == 404

    assert "No drafts" in words(act(maintainer, page, "/dismiss"))
    late = act(maintainer, page, "", **ENTRY, save="publish")
    assert (late.status_code, typed(late, "cause")) == (404, ENTRY["cause"])


def test_workers_page_counts_the_queue(reporter, maintainer, service):
    for text in (POST, SPOOL, SPOOL):
        paste(reporter, text)
    take_job(service)
    page = maintainer.get("/workers")
    assert ("CPU queue Running 1 Waiting 2" in words(page), headlines(page)) == (True, ["AttributeE"])


def test_workers_page_shows_gpu_workers_and_a_broker_that_is_down(maintainer, service, redis_server):
    with open_service(service.settings.model_copy(update={"broker_url": redis_server.url})) as brokered:
        client = client_of(create_site(brokered), cookies=maintainer.cookies)
        with announcing(brokered, [Card("Test card", "550", "12.4", "9.0")]):
            shown = words(client.get("/workers"))
        assert ("Test card driver 550" in shown, "cannot be reached" in shown) == (True, False)
        redis_server.stop()
        shown = words(client.get("/workers"))
        assert ("None is alive" in shown, "The broker cannot be reached" in shown) == (True, True)


@pytest.mark.parametrize(("action", "approved"), [("approve", True), ("discard", False)])
def test_held_reply_is_shown_as_text_and_decided_once(reporter, maintainer, service, action, approved):
    report_id = paste(reporter, POST).url.path.rpartition("/")[2]
    thread = {"forum": "discourse", "key": "7", "thread_title": "<i>Help</i>", "thread_url": "javascript:void(0)"}
    reply = held_replies.HeldReply("r1", report_id, **thread, body="<i>Hi", is_edit=False, created_at=datetime.now(UTC))
    with service.database.write() as session:
        held_replies.hold(session, reply)
    page = maintainer.get("/replies")
    assert ("&lt;i&gt;Hi" in page.text, re.search("<i>|javascript:", page.text)) == (True, None)

    assert "Nothing is waiting" in words(act(maintainer, page, f"/r1/{action}"))
    with service.database.read() as session:
        assert held_replies.of_report(session, report_id).approved is approved
    other = "discard" if approved else "approve"
    assert ("no longer waiting" in words(act(maintainer, page, f"/r1/{other}")), review.list_held(service)) == (
        True,
        [],
    )
