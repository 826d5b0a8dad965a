"""What goes wrong for reporters only in daily use."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from app.domain.findings import Findings, Verdict
from app.reports import queries
from app.store.reports import ReportFilter
from tests.reports.samples import FINDINGS, POST, SCRIPT, TRACEBACK, finish_job, take_job
from tests.web.clients import paste, served
from tests.web.tabs import DROP, PHONE, follow, press, press_twice, sees


@pytest.fixture(scope="module")
def address(site):
    with served(site) as address:
        yield address


@pytest.fixture
def tab(address, service, open_tab):
    return open_tab(address, viewport=PHONE)


def stored(service):
    return queries.list_reports(service, ReportFilter(), None, 10).items


def submit(tab, text=POST, **fields):
    tab.goto("/")
    tab.locator("#text").fill(text)
    for name, value in fields.items():
        tab.locator(f"#{name}").evaluate("(field, value) => field.value = value", value)
    press(tab, "Reproduce it")


def test_search_recognises_an_error_with_the_persons_own_values_and_carries_it_to_the_form(tab):
    error = "RuntimeError: mat1 and mat2 shapes cannot be multiplied (17x933 and 411x29)"
    for query, found in ((error, True), ("ZzError: <b>nothing</b> & nobody knows", False)):
        tab.goto("/known-issues")
        tab.get_by_label("Search").fill(query)
        press(tab, "Search")
        sees(tab, "Not your case?" if found else "No known issue fits")
        follow(tab, "start a report with")
        expect(tab.locator("#text")).to_have_value(query)


def test_double_click_sends_the_form_once(tab, service):
    sent = []
    tab.goto("/")
    tab.on("request", lambda request: request.is_navigation_request() and sent.append(request.method))
    tab.locator("#text").fill(POST)
    tab.get_by_role("button", name="Reproduce it").evaluate("b => { b.click(); setTimeout(() => b.click(), 5); }")
    sees(tab, "Waiting for a worker")
    assert sent.count("POST") == 1


def test_each_form_that_arrives_twice_acts_once_and_says_that_it_worked(tab, service):
    tab.goto("/")
    tab.locator("#text").fill(POST)
    press_twice(tab, "Reproduce it")
    [report] = stored(service)
    tab.locator("#text").fill("numpy==1.26.4")
    press_twice(tab, "Add and run again")
    assert queries.get_report(service, report.id).revision == 2
    finish_job(service)
    press_twice(tab, "Yes, it helped")
    expect(tab.get_by_text("Recorded: it helped")).to_have_count(1)
    tab.get_by_text("Delete this report", exact=True).click()
    press_twice(tab, "Yes, delete this report")
    sees(tab, "The report was deleted")
    assert stored(service) == ()


def test_chosen_file_joins_a_dropped_one_and_a_second_download_keeps_its_meaning(tab, service):
    tab.goto("/")
    tab.evaluate(DROP, ["scores.py", SCRIPT])
    for name, text in (("error.log", TRACEBACK), ("requirements (1).txt", "pandas>=2.1,<2.2\n")):
        tab.locator("#file").set_input_files({"name": name, "mimeType": "text/plain", "buffer": text.encode()})
    sees(tab, "scores.py, error.log, requirements (1).txt")
    press(tab, "Reproduce it")
    sees(tab, "Waiting for a worker")
    reading = queries.get_report(service, stored(service)[0].id).case.reading
    assert (reading.scripts[0].code.strip(), reading.failure.type) == (SCRIPT.strip(), "AttributeError")
    assert [(each.name, ">=2.1" in str(each)) for each in reading.requirements] == [("pandas", True)]


def test_phone_shows_every_cell_of_a_wide_matrix(tab, service):
    submit(tab, matrix="python: 3.11\npandas: 1.1.5, 1.2.5, 1.3.5, 1.4.4, 1.5.3, 2.0.0, 2.2.1")
    tiles = tab.locator(".asked .tile")
    expect(tiles).to_have_count(7)
    assert max(tiles.evaluate_all("all => all.map(each => each.getBoundingClientRect().right)")) <= PHONE["width"]


def test_waiting_report_moves_up_in_the_queue(tab, service, stranger):
    paste(stranger, POST)
    submit(tab)
    sees(tab, "It is number 2 in the queue.")
    take_job(service)
    sees(tab, "It is next in the queue.")


def test_advice_stays_when_no_run_could_try_it(tab, service):
    submit(tab, TRACEBACK)
    sees(tab, "pd.concat", "#best_fix")
    take_job(service).finish(Findings(Verdict.NEEDS_INFO, "There is no script."))
    sees(tab, "There is no script.")
    sees(tab, "pd.concat", "#best_fix")


def test_feedback_goes_when_a_follow_up_changes_the_answer(tab, service):
    submit(tab)
    sees(tab, "Waiting for a worker")
    finish_job(service)
    press(tab, "No")
    sees(tab, "Recorded: it did not help")
    tab.locator("#text").fill("numpy==1.26.4")
    press(tab, "Add and run again")
    sees(tab, "Waiting for a worker")
    finish_job(service)
    sees(tab, "Did this help?")
    expect(tab.get_by_text("Recorded:")).to_have_count(0)


def test_only_the_fix_shows_as_a_diff_and_words_are_not_set_as_code(tab, service):
    submit(tab)
    sees(tab, "Waiting for a worker")
    take_job(service).finish(replace(FINDINGS, reproducer=None))
    sees(tab, "none of this is a fix")
    expect(tab.locator(".diff:visible")).to_have_count(1)
    expect(tab.locator("#best_fix .diff")).to_be_visible()

    issue = next(each for each in service.matcher.known_issues if "`${name|This class}`" in each.cause)
    tab.goto(f"/known-issues/{issue.id}")
    sees(tab, "This class", ".lead")
    expect(tab.locator("code", has_text="This class")).to_have_count(0)


def test_mistake_is_told_in_the_pages_words_with_a_way_on(tab):
    submit(tab, command="python " + "x" * 2000)
    sees(tab, "The command that starts it: It is too long. Keep it to 2,000 characters.")
    expect(tab.locator("#text")).to_have_value(POST)
    tab.goto("/known-issues?offset=many")
    sees(tab, "offset: It must be a whole number.")
    follow(tab, "Search the known issues")
    expect(tab.get_by_label("Search")).to_be_visible()
