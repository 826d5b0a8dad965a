"""The pages in headless Chromium."""

from dataclasses import replace

from playwright.sync_api import expect

from app.access import callers
from app.curation import drafts, groups
from app.jobs import attempts
from app.web.site import create_site
from reprobot.wiring import open_service
from tests.package_index import GADGET_POST
from tests.reports.samples import FINDINGS, KNOWN_ISSUE, POST, RUNS, SCRIPT, TRACEBACK, finish_job, take_job
from tests.web.clients import paste, served
from tests.web.tabs import DROP, follow, press, serious_faults, sign_in
from workers.tasks.runner import JobRunner


def test_paste_becomes_a_verified_fix_and_its_draft_an_entry_that_matches(settings, open_tab):
    with open_service(settings) as service, served(create_site(service)) as address:
        reporter = open_tab(address)
        reporter.goto("/")
        reporter.locator("#text").fill(GADGET_POST)
        expect(reporter.locator("#recognised")).to_contain_text("has no attribute 'spin'")
        press(reporter, "Reproduce it")
        expect(reporter.get_by_role("heading", level=1)).to_have_text("Waiting for a worker")
        JobRunner(service, slice_seconds=None).run(attempts.next_due(service))

        expect(reporter.locator("#best_fix .badge")).to_have_text("Verified")
        expect(reporter.get_by_role("heading", level=1)).to_have_text("Reproduced")
        expect(reporter.locator(".boundary")).to_contain_text("broke here 2.0.0")
        press(reporter, "Yes, it helped")
        expect(reporter.get_by_text("Recorded: it helped")).to_be_visible()
        reporter.get_by_role("button", name="Copy command").first.click()
        expect(reporter.locator("#announcer")).to_have_text("Copied")
        assert reporter.evaluate("navigator.clipboard.readText()") == "pip install gadget==1.1.1"
        follow(reporter, "last good")
        expect(reporter.get_by_role("dialog")).to_contain_text("gadget==1.1.1")

        maintainer = open_tab(address)
        maintainer.goto("/drafts")
        sign_in(maintainer, callers.create_key(service.database, "maintainer"))
        follow(maintainer, "has no attribute 'spin'")
        expect(maintainer.locator("#reach")).to_contain_text("Would match")
        maintainer.get_by_label("Patterns").fill("has no attribute (")
        expect(maintainer.locator("#reach")).to_contain_text("is not an RE2 pattern")
        maintainer.get_by_label("Patterns").fill("'gadget' has no attribute 'spin'")
        maintainer.get_by_label("Title").fill("gadget 2.0 removed spin")
        press(maintainer, "Publish")
        expect(maintainer.get_by_text("Published.")).to_be_visible()

        reporter.goto("/")
        reporter.locator("#text").fill("AttributeError: module 'gadget' has no attribute 'spin'")
        reporter.keyboard.press("Control+Enter")
        expect(reporter.locator("#evidence")).to_contain_text("Known issue inferred from the error gadget 2.0 removed")


def test_grid_fills_in_live_without_losing_what_is_typed(site, service, open_tab):
    with served(site) as address:
        tab = open_tab(address)
        tab.goto("/")
        tab.evaluate(DROP, ["scores.py", SCRIPT])
        tab.evaluate(DROP, ["error.log", TRACEBACK])
        expect(tab.locator("#recognised")).to_contain_text("4 lines of Python")
        press(tab, "Reproduce it")
        expect(tab.get_by_role("heading", level=1)).to_have_text("Waiting for a worker")
        tab.locator("#text").fill("pandas==2.2.1")

        attempt = take_job(service)
        attempt.record(RUNS[1])
        expect(tab.locator("a.tile")).to_have_count(1)
        tab.locator("a.tile").focus()
        attempt.record(RUNS[2])
        attempt.finish(FINDINGS)
        expect(tab.get_by_role("heading", level=1)).to_have_text("Reproduced")
        expect(tab.get_by_role("link", name="1.5.3 passed last good")).to_be_focused()
        expect(tab.locator("#text")).to_have_value("pandas==2.2.1")


def test_submitting_reading_and_deleting_need_no_script(site, service, open_tab):
    with served(site) as address:
        tab = open_tab(address, java_script_enabled=False, viewport={"width": 360, "height": 740})
        tab.goto("/")
        follow(tab, "A method that pandas removed")
        press(tab, "Reproduce it")
        expect(tab.get_by_role("heading", level=1)).to_have_text("Waiting for a worker")
        finish_job(service)
        expect(tab.get_by_role("heading", level=1)).to_have_text("Reproduced")
        expect(tab.get_by_role("button", name="Copy")).to_have_count(0)
        follow(tab, "last good")
        expect(tab.locator("#run")).to_contain_text("pandas==1.5.3")
        follow(tab, "The report")
        tab.get_by_text("Delete this report", exact=True).click()
        press(tab, "Yes, delete this report")
        expect(tab.get_by_text("The report was deleted")).to_be_visible()


def test_pages_are_accessible_in_light_and_dark_and_fit_a_phone(site, service, reporter, open_tab):
    long = f"ValueError: the spool {'x' * 300} was wound before its tension was measured"
    finished, failed, running = (paste(reporter, text, matrix="pandas: 1.5.3").url.path for text in (long, POST, POST))
    finish_job(service)
    take_job(service).fault("The package index cannot be reached.")
    take_job(service).publish(replace(FINDINGS, fixes=None))
    [draft], [group, _] = drafts.list_drafts(service).items, groups.list_groups(service).items
    by_scheme = {
        "light": ["/", finished, f"{finished}/runs/own", "/known-issues?q=append", f"/groups/{group.id}", "/workers"],
        "dark": ["/inbox", finished, failed, running, f"/known-issues/{KNOWN_ISSUE}", f"/drafts/{draft.id}"],
    }
    with served(site) as address:
        tab = open_tab(address, viewport={"width": 360, "height": 740})
        tab.goto("/sign-in")
        faults = serious_faults(tab)
        sign_in(tab, callers.create_key(service.database, "maintainer"))
        for scheme, paths in by_scheme.items():
            tab.emulate_media(color_scheme=scheme)
            for path in paths:
                assert tab.goto(path).ok
                faults += serious_faults(tab)
    assert faults == []
