import json
import threading

import anyio
import pytest

from app.access.callers import revoke_key
from app.api.watching import Watcher
from app.reports import lifecycle
from tests.reports.samples import FINDINGS, KNOWN_ISSUE, POST, QUESTION, RUNS, SCRIPT, finish_job, take_job


@pytest.fixture
def report(client):
    return client.post("/reports", content=POST).json()


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def test_finished_report_has_its_runs_matrix_boundary_and_verified_fix(client, service, report):
    finish_job(service)
    done = client.get(f"/reports/{report['id']}").json()
    assert "token" not in done
    assert (done["status"], done["url"]) == ("done", f"http://testserver/reports/{report['id']}")
    reproduction = done["reproduction"]
    assert reproduction["boundaries"] == [
        {
            "package": "pandas",
            "good": "1.5.3",
            "bad": "2.0.0",
            "good_date": None,
            "bad_date": None,
            "links": [],
            "nightlies": None,
            "change": "broke",
            "exact": True,
            "skipped": [],
            "commit": None,
        }
    ]
    assert [cell["run"] for cell in reproduction["matrix"][0]["cells"]] == ["old", "new", "own"]
    assert reproduction["runs"][0]["packages"] == {"pandas": "2.2.1"}
    [fix] = done["fixes"]
    assert (fix["verified"], fix["verified_on"]) == (True, {"run": "fix", "device": "cpu", "script_source": "reporter"})
    assert "last good 1.5.3, first bad 2.0.0" in done["reply"]


def test_run_and_reproducer_are_there_once_they_are_stored(client, service, report):
    path = f"/reports/{report['id']}"
    assert "still being investigated" in client.get(f"{path}/reproducer.py").json()["detail"]
    assert client.get(f"{path}/runs/own").status_code == 404
    finish_job(service)
    run = client.get(f"{path}/runs/own").json()
    assert (run["lock"], run["output"], run["script"]) == ("pandas==2.2.1\n", RUNS[0].output, SCRIPT)
    reproducer = client.get(f"{path}/reproducer.py")
    assert reproducer.text == FINDINGS.reproducer
    assert reproducer.headers["content-type"].startswith("text/plain")
    assert reproducer.headers["x-content-type-options"] == "nosniff"


def test_wait_gives_up_at_its_limit_or_holds_until_the_end(client, service, report):
    assert client.get(f"/reports/{report['id']}?wait=0.05").json()["status"] == "queued"
    worker = threading.Timer(0.2, finish_job, [service])
    worker.start()
    assert client.get(f"/reports/{report['id']}?wait=120").json()["status"] == "done"
    worker.join()


def test_events_follow_each_change_until_the_report_is_deleted(service, report):
    async def follow():
        stream = Watcher(service).events(report["id"], report["url"])
        seen = [await anext(stream)]
        take_job(service).record(RUNS[0])
        seen.append(await anext(stream))
        lifecycle.delete(service, report["id"])
        return seen + [event async for event in stream]

    *changes, last = anyio.run(follow)
    reports = [json.loads(event.raw_data) for event in changes]
    assert [(each["status"], len(each["reproduction"]["runs"])) for each in reports] == [("queued", 0), ("running", 1)]
    assert (last.event, last.data) == ("deleted", {})


def test_event_stream_ends_with_the_report_and_tells_a_browser_to_stay_away(client, service, report):
    finish_job(service)
    response = client.get(f"/reports/{report['id']}/events")
    assert response.headers["content-type"].startswith("text/event-stream")
    event = dict(line.split(": ", 1) for line in response.text.strip().split("\n"))
    assert (event["event"], json.loads(event["data"])["status"]) == ("report", "done")
    assert client.get(response.url, headers={"Last-Event-ID": event["id"]}).status_code == 204


def test_changing_a_report_needs_its_own_token_or_a_key(client, report, with_key):
    path, other = f"/reports/{report['id']}", client.post("/reports", content=POST).json()
    for headers in ({}, bearer(other["token"]), bearer("rbk_unknown")):
        refused = [
            client.post(f"{path}/messages", json={"python": "3.12"}, headers=headers),
            client.post(f"{path}/feedback", json={"helped": True}, headers=headers),
            client.delete(path, headers=headers),
        ]
        assert {(each.status_code, each.headers["www-authenticate"]) for each in refused} == {(401, "Bearer")}
    assert client.delete(path, headers=bearer(report["token"])).status_code == 204
    assert client.delete(f"/reports/{other['id']}", headers=with_key).status_code == 204
    assert client.get(path).status_code == client.delete(path, headers=with_key).status_code == 404


def test_message_starts_triage_again(client, service, report):
    finish_job(service)
    response = client.post(f"/reports/{report['id']}/messages", json={"python": "3.9"}, headers=bearer(report["token"]))
    revised = response.json()
    assert (response.status_code, revised["status"], revised["revision"]) == (202, "queued", 2)
    assert (revised["finished_at"], revised["reproduction"]["runs"]) == (None, [])
    assert revised["environment"] == {"python": "3.9", "packages": {"pandas": "2.2.1"}}


def test_feedback_keeps_the_last_word_on_each_fix(client, report, with_key):
    path, token = f"/reports/{report['id']}/feedback", bearer(report["token"])
    for given in ({"helped": False, "fix": 0}, {"helped": True, "fix": 0, "comment": "in /home/mhopper/x"}):
        assert client.post(path, json=given, headers=token).status_code == 201
    assert "no fix 9" in client.post(path, json={"helped": True, "fix": 9}, headers=token).json()["detail"]
    [kept] = client.get(path, headers=with_key).json()
    assert (kept["helped"], kept["known_issue"]) == (True, KNOWN_ISSUE)
    assert "mhopper" not in kept["comment"]


def test_maintainers_routes_take_neither_a_token_nor_a_revoked_key(client, service, report, with_key):
    revoke_key(service.database, "maintainer")
    for headers in ({}, bearer(report["token"]), with_key):
        assert client.get("/reports", headers=headers).status_code == 401
        assert client.get("/groups", headers=headers).status_code == 401
        assert client.post(f"/reports/{report['id']}/rerun", headers=headers).status_code == 401
    assert client.post("/reports", content=POST, headers=with_key).status_code == 401


def test_key_holders_report_is_trusted_and_a_rerun_runs_what_was_only_matched(client, service, with_key):
    report = client.post("/reports", json={"text": POST, "run": False}, headers=with_key).json()
    assert (report["status"], report["reproduction"]["verdict"]) == ("done", "not_attempted")
    assert client.post(f"/reports/{report['id']}/rerun", headers=with_key).json()["status"] == "queued"
    assert take_job(service).case.trusted


def test_lists_are_paged_and_filtered_and_duplicates_are_grouped(client, with_key):
    made = [client.post("/reports", content=text).json() for text in (POST, QUESTION, POST.replace("scores", "rows"))]

    def listed(**query):
        page = client.get("/reports", params=query, headers=with_key).json()
        return [item["id"] for item in page["items"]], page["next"]

    first, cursor = listed(limit=2)
    assert (first, listed(limit=2, cursor=cursor)) == ([made[2]["id"], made[1]["id"]], ([made[0]["id"]], None))
    assert listed(verdict="not_attempted") == ([made[1]["id"]], None)
    [group] = client.get("/groups", headers=with_key).json()["items"]
    assert (group["report_count"], group["package"]) == (2, "pandas")
    assert listed(group=group["id"]) == ([made[2]["id"], made[0]["id"]], None)


def test_only_a_key_holder_can_have_a_candidate_built(client, report, with_key):
    asked = {"text": POST, "candidates": ["#12"]}
    assert client.post("/reports", json=asked).status_code == 401
    assert (
        client.post(f"/reports/{report['id']}/messages", json=asked, headers=bearer(report["token"])).status_code == 401
    )
    assert client.post("/reports", json=asked, headers=with_key).status_code == 201
