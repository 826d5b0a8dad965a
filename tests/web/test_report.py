import re
from dataclasses import replace

from app.domain.environment import Lock
from app.domain.findings import Fix
from app.domain.run import Device, Outcome, Purpose
from tests.reports.samples import FINDINGS, POST, RUNS, finish_job, take_job
from tests.web.clients import paste, words

REFRESH = 'http-equiv="refresh"'


def test_known_issue_shows_at_once_and_the_page_follows_until_the_verdict(reporter, service):
    page = paste(reporter, POST)
    assert "Suggested fix Not verified" in words(page)
    assert "Why it matched" in words(page)
    assert REFRESH in page.text
    follow = re.search(r'data-follow="(.*?)"', page.text)[1]
    assert reporter.get(follow).status_code == 204

    finish_job(service)
    page = reporter.get(follow)
    assert REFRESH not in page.text
    assert "<h1>Reproduced</h1>" in page.text
    assert "1.5.3 passed last good broke here 2.0.0 same failure first bad 2.2.1 same failure your" in words(page)
    assert "Best fix Verified" in words(page)
    assert "Use pd.concat -scores.append(row) +pd.concat([scores, row])" in words(page)
    assert "Added import pandas as pd" in words(page)


def test_simulated_fix_is_never_marked_plainly_verified(reporter, service):
    address = paste(reporter, POST).url
    verification = replace(FINDINGS.fixes[0].verified_on, device=Device.SIMULATED_CUDA)
    fixes = (Fix("Move it", requirements=("torch<3",), verified_on=verification),)
    take_job(service).finish(replace(FINDINGS, device=Device.SIMULATED_CUDA, fixes=fixes))
    shown = words(reporter.get(address))
    assert "Best fix Verified in simulation Move it pip install 'torch<3'" in shown
    assert "No GPU was used" in shown


def test_requested_matrix_is_a_grid_that_shows_what_is_still_to_run(reporter, service):
    address = paste(reporter, POST, matrix="python: 3.10, 3.11\npandas: 1.5, 2.0.0").url
    lock = Lock("3.11", (("pandas", "1.5.0"),))
    take_job(service).record(replace(RUNS[0], purpose=Purpose.REQUESTED, outcome=Outcome.PASSED, lock=lock))
    grid = "pandas, with Python 3.10 1.5 waiting 2.0.0 waiting pandas, with Python 3.11 1.5 passed 2.0.0 waiting"
    assert grid in words(reporter.get(address))


def test_library_frames_are_folded_and_the_reporters_are_not(reporter):
    library = '  File "/env/lib/python3.11/site-packages/pandas/core/frame.py", line {}, in get\n'
    own = '  File "scores.py", line 4, in <module>\n'
    page = paste(
        reporter, f"Traceback (most recent call last):\n{own}{library.format(1)}{library.format(2)}KeyError: 1"
    )
    [folded] = re.findall(r"<details>.*?</details>", page.text, re.DOTALL)
    assert ("2 frames in pandas" in folded, "scores.py" in folded, "scores.py:4" in page.text) == (True, False, True)


def test_every_link_of_a_finished_report_leads_somewhere(reporter, service):
    address = paste(reporter, POST).url
    finish_job(service)
    page = reporter.get(address)
    local = set(re.findall(r'(?:href|src)="(/[^"]*)"', page.text))
    assert {f"/api/v1{address.path}/reproducer.py", f"{address.path}/reply.md"} < local
    assert {reporter.get(link).status_code for link in local} == {200}
    assert page.headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in page.headers["content-security-policy"]
    assert (page.headers["x-robots-tag"], page.headers["referrer-policy"]) == ("noindex", "same-origin")


def test_reporters_text_and_program_output_stay_text(reporter, service):
    text = 'ValueError: "><img src=x> `<i>`'
    pages = [paste(reporter, text), paste(reporter, text, to="/preview")]
    finish_job(service)
    pages += [reporter.get(pages[0].url), reporter.get(f"{pages[0].url}/runs/own")]
    assert all("&lt;img src=x&gt;" in page.text for page in pages[:3])
    assert "<code>&lt;b&gt;bold&lt;/b&gt;</code>" in pages[2].text
    assert "&lt;script&gt;alert(1)" in pages[3].text
    assert not re.search("<img src=x|<i>|<b>bold|<script>|\x1b", "".join(page.text for page in pages))


def test_fault_of_the_service_is_shown_as_ours(reporter, service):
    address = paste(reporter, POST).url
    take_job(service).fault("The package index cannot be reached.")
    page = reporter.get(address)
    assert "not of your code. The package index cannot be reached." in words(page)
    assert REFRESH not in page.text


def test_browser_gets_errors_as_pages_except_from_the_api(reporter):
    page = reporter.get("/reports/unknown")
    assert (page.status_code, page.headers["content-type"]) == (404, "text/html; charset=utf-8")
    assert "no such report" in words(page)
    assert reporter.get("/api/v1/reports/unknown").headers["content-type"] == "application/problem+json"


def test_page_says_what_was_masked_and_warns_beside_code_that_holds_it(reporter, service):
    address = paste(reporter, f"{POST}\nI log in with password='tr0ub4dor'.").url
    fix = replace(FINDINGS.fixes[0], diff="-log_in('masked1a2b')\n+sign_in('masked1a2b')\n")
    take_job(service).finish(replace(FINDINGS, fixes=(fix,), reproducer="log_in('masked1a2b')\n"))
    shown = words(reporter.get(address))
    assert "Masked before the report was read: 1 password." in shown
    assert "tr0ub4dor" not in shown
    assert "Put your own value back" in shown.partition("Best fix")[2].partition("Reproducer")[0]
    assert "Put your own value back" in shown.partition("uv run reproducer.py")[2]
