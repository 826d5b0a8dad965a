from dataclasses import replace

from app.domain.observed import Step
from tests.replies.symptoms import CHANGED, PIN, SLOW, STATEMENT, TESTS, WARNING, WRONG, changed, with_findings
from tests.reports.samples import POST, QUESTION
from tests.reports.symptoms import DARK, DRAWN, investigated


def fetched(client, service, answer):
    return client.get(f"/reports/{investigated(service, answer).id}").json()


def own_run(client, report):
    return client.get(f"/reports/{report['id']}/runs/{report['reproduction']['run']}").json()


def test_first_answer_has_a_symptom_unless_it_is_a_question(client):
    assert client.post("/match", content=POST).json()["symptom"]["kind"] == "exception"
    assert client.post("/reports", content=QUESTION).json()["symptom"] is None


def test_wrong_result_has_its_outputs_and_a_group_but_no_failure(client, service):
    report = fetched(client, service, WRONG)
    outputs = {"actual": "5", "expected": "6", "shown": "5"}
    assert report["symptom"] == {"kind": "wrong_result", "statement": STATEMENT, **outputs}
    assert (report["kind"], report["failure"], bool(report["group"])) == ("failure", None, True)
    assert "traceback" not in report["missing"]
    runs = {(run["outcome"], run["shown"]) for run in report["reproduction"]["runs"]}
    assert runs == {("same_failure", "5"), ("passed", "6")}


def test_changes_and_timings(client, service):
    releases = {"package": "gadget", "before": "1.10.0", "after": "2.0.0", "exact": True, "commit": None}
    assert fetched(client, service, changed("6", "5"))["reproduction"]["changes"] == [
        {**releases, "statement": STATEMENT, "was": "6", "now": "5", "nightlies": None}
    ]
    timing = fetched(client, service, SLOW)["reproduction"]["timings"][2]
    assert timing == {"package": "gadget", "version": "2.0.0", "seconds": 1.2, "run": "matrix-3.11-2.0.0"}


def test_no_fix_is_verified_where_nobody_said_what_is_right(client, service):
    [fix] = fetched(client, service, with_findings(CHANGED, fixes=(PIN,)))["fixes"]
    assert (fix["verified"], fix["verified_on"]) == (False, None)


def test_run_has_its_steps_tests_and_warnings(client, service):
    stepped = replace(WRONG, runs=(replace(WRONG.runs[0], steps=(Step(6, 6, printed="5\n"),)),))
    assert own_run(client, fetched(client, service, stepped))["steps"][0]["printed"] == "5\n"
    assert own_run(client, fetched(client, service, TESTS))["tests"][0]["failure"]["type"] == "AssertionError"
    assert own_run(client, fetched(client, service, WARNING))["warned"][0]["type"] == "FutureWarning"


def test_figure_is_served_as_a_png_under_its_own_report_only(client, service):
    report, other = fetched(client, service, DRAWN), fetched(client, service, WRONG)
    [figure] = own_run(client, report)["figures"]
    response = client.get(f"http://testserver{figure['url']}")
    assert response.content == DARK.png
    assert (response.headers["Content-Type"], response.headers["X-Content-Type-Options"]) == ("image/png", "nosniff")
    assert client.get(f"/reports/{other['id']}/figures/{DARK.id}.png").status_code == 404
