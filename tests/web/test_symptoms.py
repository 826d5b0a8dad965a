import re
from dataclasses import replace

from app.store.figures import MAX_BYTES_PER_REPORT
from tests.replies.symptoms import ALL, CHANGED, SLOW, TESTS, WRONG, changed
from tests.reports.symptoms import DARK, DRAWN, LIGHT, investigated
from tests.web.clients import served, words
from tests.web.tabs import serious_faults


def page_of(client, service, answer, below=""):
    return client.get(f"/reports/{investigated(service, answer).id}{below}")


def test_wrong_result_shows_the_three_outputs(stranger, service):
    text = words(page_of(stranger, service, WRONG))
    assert "You reported 5 You expected 6 When run, it printed 5" in text
    assert "1.10.0 prints what was expected last good" in text


def test_change_is_flagged_with_both_values_and_nothing_in_the_colour_of_a_pass(stranger, service):
    page = page_of(stranger, service, CHANGED)
    assert "On gadget 1.10.0 turns 0 6 On gadget 2.0.0 turns 0 5" in words(page)
    assert "changes here 2.0.0" in words(page)
    assert re.findall(r'class="tile (\w+)', page.text) == ["note", "note", "bad", "bad"]


def test_group_of_a_wrong_result_shows_its_calls_and_boundary(maintainer, service):
    text = words(maintainer.get(f"/groups/{investigated(service, WRONG).group}"))
    assert "WrongResult: turns in gadget" in text
    assert "last good 1.10.0, first bad 2.0.0" in text


def test_outputs_stay_text(stranger, service):
    answer = changed("<img src=x>", "<i>x</i>", "show('<i>')")
    for below in ("", "/runs/matrix-3.11-1.9.0"):
        page = page_of(stranger, service, answer, below)
        assert "<img src=x>" in words(page)
        assert not re.search("<img src=x|<i>", page.text)


def test_chart_has_a_bar_and_a_time_for_each_release(stranger, service):
    page = page_of(stranger, service, SLOW)
    assert re.findall(r'<rect width="([\d.]+)%"', page.text) == ["0.5", "5.0", "50.0", "100.0"]
    assert "1.10.0 0.12 s 2.0.0 1.20 s" in words(page)


def test_releases_that_drew_the_same_picture_share_it(stranger, service):
    shown = re.findall(r'<img src="\S+/(\w+).png".*? alt="(.*?)"', page_of(stranger, service, DRAWN).text)
    assert shown == [(LIGHT.id, "Figure 1: gadget 1.9.0 and 1.10.0"), (DARK.id, "Figure 1: gadget 2.0.0 and 2.1.0")]


def test_run_shows_its_tests_and_figures_and_says_which_were_not_kept(stranger, service):
    too_large = replace(LIGHT, png=bytes(MAX_BYTES_PER_REPORT + 1))
    run = replace(TESTS.runs[0], figures=(DARK, too_large))
    page = page_of(stranger, service, replace(TESTS, runs=(run,)), f"/runs/{run.id}")
    assert "failed test_turns AssertionError: assert 5 == 6 skipped test_other" in words(page)
    assert page.text.count('alt="Figure') == 1
    assert "Figure 2 was not kept" in words(page)


def test_pages_are_accessible_fit_a_phone_and_load_their_figures(site, service, open_tab):
    answers = (changed("x" * 300, "a wide row " * 30 + "\n" * 2 + "end"), ALL["slow"], DRAWN)
    reports = [investigated(service, answer, f"step({number})\n") for number, answer in enumerate(answers)]
    faults = []
    with served(site) as address:
        tab = open_tab(address, viewport={"width": 360, "height": 740})
        for report, scheme in zip(reports, ("light", "dark", "light"), strict=True):
            tab.emulate_media(color_scheme=scheme)
            tab.goto(f"/reports/{report.id}")
            faults += serious_faults(tab)
        picture = tab.locator(".picture img").first
        picture.scroll_into_view_if_needed()
        assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") == LIGHT.width
    assert faults == []
