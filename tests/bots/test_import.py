from contextlib import closing
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from app.bots.connection import Outage, Refused
from app.bots.importing import Import
from app.bots.jobs import configured_forums
from app.curation.drafts import list_drafts
from app.domain.errors import RefusedInput
from reprobot.cli import cli
from tests.bots.desk import UNKNOWN_POST
from tests.bots.discourse_site import STAFF_ONLY
from tests.bots.github_site import REPOSITORY
from tests.bots.stand_in import Answer
from tests.reports.samples import POST, QUESTION

ANSWER = "Call `drive.align()` before you engage it."
OTHER_POST = UNKNOWN_POST.replace("SprocketError: the sprocket is not aligned with its chain", "BrakeError: worn pads")


@pytest.fixture
def told():
    return []


@pytest.fixture
def importer(desk, told):
    [forum] = configured_forums(desk.settings)
    hasty = replace(desk.service, settings=desk.service.settings.model_copy(update={"retry_seconds": 0.001}))
    with closing(forum):
        yield Import(hasty, forum, told.append)


def sources(service):
    return sorted(sorted(draft.urls) for draft in list_drafts(service).items)


def solved(site, text, **options):
    thread = site.open(text)
    site.solve(thread, ANSWER, **options)
    return site.link_to(thread)


def test_solved_failures_become_drafts_merged_by_signature_and_a_second_import_changes_nothing(desk, site, importer):
    first = solved(site, UNKNOWN_POST)
    solved(site, QUESTION)
    solved(site, POST)
    site.open(UNKNOWN_POST)
    second, other = solved(site, UNKNOWN_POST.replace("line 41", "line 57")), solved(site, OTHER_POST)
    for _ in range(2):
        assert sorted(bool(each.draft_id) for each in importer.run(restart=False)) == [False, False, True, True, True]
        assert sources(desk.service) == sorted([sorted([first, second]), [other]])
    assert "drive.align()" in list_drafts(desk.service).items[0].entry.model_dump_json()
    assert (desk.reports(), site.writes()) == ([], [])


def test_solution_that_arrives_by_webhook_becomes_a_draft(desk, site):
    link = solved(site, UNKNOWN_POST)
    desk.work()
    assert sources(desk.service) == [[link]]


@pytest.mark.parametrize("site", ["discourse", "discussion"], indirect=True)
def test_import_that_an_outage_ended_goes_on_from_its_page(desk, site, importer, told):
    links = [solved(site, UNKNOWN_POST) for _ in range(5)]
    threads = importer.run(restart=False)
    read = [next(threads).key for _ in range(3)]
    site.fail(lambda _: True, Answer(503), times=4)
    with pytest.raises(Outage, match="Run the command again"):
        next(threads)
    again = [each.key for each in importer.run(restart=False)]
    assert (again[0], len(again), told[-1]) == (read[2], 3, "Going on from where the last import stopped.")
    assert sources(desk.service) == [sorted(links)]


@pytest.mark.parametrize("site", ["discourse"], indirect=True)
def test_import_waits_out_a_limit_reads_the_older_shape_and_skips_what_is_not_public(desk, site, importer, told):
    link = solved(site, UNKNOWN_POST, older_shape=True)
    site.solve(site.open(OTHER_POST, category_id=STAFF_ONLY), ANSWER)
    site.fail(lambda _: True, Answer(429, "Slow down.", {"Retry-After": 1}))
    assert len(list(importer.run(restart=False))) == 2
    assert (sources(desk.service), told) == ([[link]], ["The forum's rate limit asks for a wait of 1 s."])


@pytest.mark.parametrize("site", ["discourse"], indirect=True)
def test_import_begins_with_the_newest_topics_and_goes_past_the_last_page_that_the_site_serves(site, importer):
    site.last_page = 1
    threads = [site.open(QUESTION, days_ago=age) for age in (900, 400, 90, 60.5, 60.4, 30, 9, 4, 3, 2, 0)]
    for thread in threads:
        site.solve(thread, ANSWER)
    assert list(dict.fromkeys(int(each.key) for each in importer.run(restart=False))) == threads[::-1]


@pytest.mark.parametrize("site", ["discourse"], indirect=True)
def test_day_with_more_topics_than_the_site_lists_ends_the_import_with_the_refusal(site, importer):
    site.last_page = 0
    for _ in range(3):
        solved(site, QUESTION)
    with pytest.raises(Refused, match="400"):
        list(importer.run(restart=False))


@pytest.mark.parametrize("site", ["discourse"], indirect=True)
def test_import_that_was_paging_from_the_oldest_begins_anew(site, importer):
    solved(site, QUESTION)
    assert len(importer.forum.solved(site.url, "ascending=true&order=created&page=7").keys) == 1


@pytest.mark.parametrize("site", ["issue"], indirect=True)
@pytest.mark.parametrize("closer", ["maintainer", "quiet_maintainer"])
def test_maintainers_closing_word_counts_but_not_a_bare_closing_or_a_pull_request(desk, site, importer, closer):
    explained, bare, declined = site.open(UNKNOWN_POST), site.open(OTHER_POST), site.open(OTHER_POST)
    for thread, author in ((explained, closer), (bare, "reporter"), (declined, "maintainer")):
        site.comment(thread, ANSWER, author)
        site.close(thread, "not_planned" if thread == declined else "completed")
    site.solve(site.open(OTHER_POST, pull_request={}), ANSWER)
    forbidden = Answer(200, {"errors": [{"type": "FORBIDDEN", "message": "No access to pull requests."}]})
    site.fail(lambda request: request.path == "/graphql", forbidden)
    list(importer.run(restart=False))
    assert sources(desk.service) == [[site.link_to(explained)]]


@pytest.mark.parametrize(
    ("site", "arguments"), [("discourse", ["discourse"]), ("issue", ["github", REPOSITORY])], indirect=["site"]
)
def test_command_imports_a_public_forum_without_credentials(site, arguments, tmp_path):
    thread = site.open(UNKNOWN_POST)
    site.comment(thread, ANSWER, "maintainer")
    site.solve(thread, ANSWER)
    addresses = {name: value for name, value in site.variables.items() if name.endswith("_URL")}
    own = {"REPROBOT_DATA_DIR": str(tmp_path), "REPROBOT_CACHE_DIR": str(tmp_path), "REPROBOT_ENCODER": "off"}
    done = CliRunner().invoke(cli, ["import", *arguments], env=addresses | own, catch_exceptions=False)
    assert done.stdout.endswith("Solved threads read: 1. Used: 1. Drafts that they went into: 1.\n")


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["discourse"], "REPROBOT_DISCOURSE_URL"), (["github", "acme/.."], "OWNER/REPO")]
)
def test_command_says_what_it_lacks(arguments, cause):
    with pytest.raises(RefusedInput, match=cause):
        CliRunner().invoke(cli, ["import", *arguments], catch_exceptions=False)
