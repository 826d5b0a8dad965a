"""A database that a release wrote opens whole, and the work in it goes on."""

import re
from contextlib import closing
from copy import deepcopy

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import MetaData, func, select

from app.settings import Settings
from app.store.database import Database
from app.store.models import Base
from app.web.site import create_site
from reprobot.wiring import open_service
from tests.bots.desk import Desk
from tests.bots.github_site import GitHubSite
from tests.cli.commands import serving
from tests.package_index import assert_solved
from tests.web.clients import client_of, words
from workers.environments.interpreters import find_interpreters

PUBLIC_URL = "https://triage.example.org"
PYTHON_OF_THE_RUNS = "3.11"


@pytest.fixture
def restored(release, database_url):
    release.restore(database_url)
    return database_url


@pytest.fixture
def service(settings, restored):
    with open_service(settings.model_copy(update={"database_url": restored, "public_url": PUBLIC_URL})) as service:
        yield service


@pytest.fixture
def client(release, service):
    address = (release.callers["address"], 1)
    return TestClient(create_site(service), base_url="http://testserver/api/v1", client=address)


@pytest.fixture
def with_key(release):
    return bearing(release.callers["key"])


@pytest.fixture
def forum(release, monkeypatch):
    """The threads as the release last saw them."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with GitHubSite() as site:
        site.restore(deepcopy(release.callers["issues"]), deepcopy(release.callers["comments"]))
        yield site


@pytest.fixture
def desk(service, forum):
    desk = Desk(service, forum)
    yield desk
    desk.bots.close()


def bearing(secret):
    return {"Authorization": f"Bearer {secret}"}


def differences(released, present, place=""):
    """Where a released value is lost or changed. Objects may gain fields, and a `reply` may be worded anew."""
    if isinstance(released, dict) and isinstance(present, dict):
        for name in released:
            if name not in present:
                yield f"{place}.{name} is gone"
            elif name != "reply":
                yield from differences(released[name], present[name], f"{place}.{name}")
    elif isinstance(released, list) and isinstance(present, list) and len(released) == len(present):
        for number, pair in enumerate(zip(released, present, strict=True)):
            yield from differences(*pair, f"{place}[{number}]")
    elif released != present:
        yield f"{place} was {released!r} and is {present!r}"


def test_every_row_outlasts_the_migrations_and_loads(restored):
    with closing(Database(Settings(database_url=restored))) as database:
        released = MetaData()
        with database.read() as session:
            released.reflect(session.connection())
            tables = [table for table in released.sorted_tables if table.name != "alembic_version"]
            before = {table.name: session.scalar(select(func.count()).select_from(table)) for table in tables}
        database.migrate()
        with database.read() as session:
            # The columns' own types read each document.
            loaded = {name: len(session.execute(select(table)).all()) for name, table in Base.metadata.tables.items()}
    assert [name for name, rows in before.items() if not rows] == []
    # Groups are counted afresh, by more facets.
    assert loaded.pop("tallies") >= before.pop("tallies")
    assert list(differences(before, loaded)) == []


def test_api_gives_every_released_value(release, client, with_key):
    present = {path: client.get(path, headers=with_key).json() for path in release.responses}
    # Reports and groups gain the package and the boundaries that their runs found.
    gained = re.compile(r"\.package was None and|/groups/\w+\.boundaries was \[] and")
    assert [each for each in differences(release.responses, present) if not gained.search(each)] == []
    for report, script in release.callers["reproducers"].items():
        assert client.get(f"{release.path_of(report)}/reproducer.py").text == script


def test_pages_show_it(release, service):
    browser = client_of(create_site(service), base_url=PUBLIC_URL)
    browser.post("/sign-in", data={"key": release.callers["key"]})
    # Pages have the API's paths, but feedback has no page of its own.
    paths = [path for path in release.responses if not path.endswith("/feedback") and path != "/groups"]
    replies = [f"{release.path_of(report)}/reply.md" for report in release.callers["reports"]]
    pages = {path: browser.get(path) for path in (*paths, *replies, "/inbox", "/workers")}
    assert [path for path, page in pages.items() if page.status_code != 200 or page.url.path == "/sign-in"] == []
    for path in map(release.path_of, release.callers["reports"]):
        if failure := release.responses[path]["failure"]:
            assert failure["message"] in words(pages[path])


def test_keys_and_tokens_open_what_they_did(release, client, with_key):
    assert client.get("/reports", headers=with_key).status_code == 200
    assert client.get("/reports", headers=bearing(release.callers["revoked_key"])).status_code == 401
    tokens, path = release.callers["tokens"], release.path_of("followed up")
    message = {"requirements": ["gadget==2.1.0"]}
    assert client.post(f"{path}/messages", json=message, headers=bearing(tokens["question"])).status_code == 401

    report = client.post(f"{path}/messages", json=message, headers=bearing(tokens["followed up"])).json()
    # The error is in the first stored message, and the Python in the second.
    assert (report["revision"], report["failure"]["type"]) == (3, "ZeroDivisionError")
    assert report["environment"]["python"] == PYTHON_OF_THE_RUNS
    for name, token in tokens.items():
        assert client.delete(release.path_of(name), headers=bearing(token)).status_code == 204


def test_repeated_request_gets_its_report_and_token_again(release, client):
    for name, request in release.callers["idempotent_requests"].items():
        files = [(field, tuple(file)) for field, file in request.get("files", ())] or None
        answer = client.post("/reports", **{**request, "files": files}).json()
        assert answer.get("id") == release.callers["reports"][name], (name, answer)
        assert answer["token"] == release.callers["tokens"][name]
        key = {header: value for header, value in request["headers"].items() if header != "Content-Type"}
        assert client.post("/reports", json={"text": "KeyError: 'other'"}, headers=key).status_code == 422


def test_new_reports_meet_the_maintainers_entry_its_votes_and_the_merged_group(release, client, with_key):
    def send_again(name):
        failure = release.responses[release.path_of(name)]["failure"]
        frames = "".join(
            f'  File "{"site-packages/" * bool(each["package"])}{each["file"]}", line 1, in {each["function"]}\n'
            for each in failure["frames"]
        )
        traceback = f"Traceback (most recent call last):\n{frames}{failure['type']}: {failure['message']}"
        return client.post("/reports", json={"traceback": traceback, "run": False}).json()

    def fixes(report):
        return [fix["summary"] for fix in report["fixes"]]

    assert send_again("merged")["group"] == release.responses[release.path_of("uploaded")]["group"]
    path = release.path_of("after a vote")
    first, second, third = fixes(release.responses[path])
    assert fixes(send_again("voter")) == [first, second, third]
    # This counts as a vote only while the stored report still ties its fixes to the entry's.
    client.post(f"{path}/feedback", json={"helped": True, "fix": 2}, headers=with_key)
    assert fixes(send_again("voter")) == [first, third, second]


def test_edited_draft_can_be_published(release, client, with_key):
    [draft] = [each for each in release.responses["/drafts"]["items"] if each["edited"]]
    assert client.post(f"/known-issues/{draft['id']}/publish", headers=with_key).status_code == 200
    assert list(differences(draft["entry"], client.get(f"/known-issues/{draft['entry']['id']}").json())) == []


def test_bot_remembers_its_threads_and_makes_the_visit_that_was_due(release, client, desk, forum):
    threads = release.callers["threads"]
    for name in ("faulty command", "stopped"):
        forum.comment(threads[name], "Any news?", "passer_by")
    forum.edit(threads["stopped"], "KeyError: 'spoke'")
    stopped = forum.replies(threads["stopped"])
    desk.work()

    [reply] = forum.replies(threads["faulty command"])
    assert "was not understood" in reply
    assert forum.replies(threads["stopped"]) == stopped
    # Neither posts that were read nor commands that were obeyed start another triage.
    for path in map(release.path_of, ("thread: faulty command", "thread: stopped")):
        assert client.get(path).json()["revision"] == release.responses[path]["revision"]
    [reply] = forum.replies(threads["not yet visited"])
    assert "gizmo 3 renamed the ratchet" in reply


def test_approving_a_held_reply_posts_that_text_or_holds_its_new_wording(release, client, with_key, desk, forum):
    desk.configure(bot_mode="review")
    [held] = release.responses["/replies"]
    assert client.post(f"/replies/{held['id']}/approve", headers=with_key).status_code == 202
    desk.work()
    waiting = client.get("/replies", headers=with_key).json()
    reworded = [each for each in waiting if each["report_id"] == held["report_id"] and each["body"] != held["body"]]
    assert forum.replies(release.callers["threads"]["held"]) == ([] if reworded else [held["body"]])


def test_half_done_jobs_go_on_from_their_stored_runs(release, restored, settings_variables):
    """One job was handed back after a slice. The other's worker died, and its lease has long run out."""
    if not find_interpreters(Settings(pythons=PYTHON_OF_THE_RUNS)):
        pytest.skip(f"The stored runs were made on Python {PYTHON_OF_THE_RUNS}, which is not installed.")
    variables = settings_variables | {
        "REPROBOT_DATABASE_URL": restored,
        "REPROBOT_PYTHONS": PYTHON_OF_THE_RUNS,
        "REPROBOT_SWEEP_SECONDS": "0.1",
        "REPROBOT_RETRY_SECONDS": "0.01",
    }
    with serving(variables) as (_, client):
        for path in map(release.path_of, ("half done, with an error", "half done, with no error")):
            report = client.get(path, params={"wait": 300}).json()
            assert_solved(report)
            [boundary] = report["reproduction"]["boundaries"]
            assert (boundary["good"], boundary["bad"], report["revision"]) == ("1.1.1", "2.0.0", 1)

            stored = {key: run for key, run in release.responses.items() if key.startswith(f"{path}/runs/")}
            keys = [f"{path}/runs/{run['id']}" for run in report["reproduction"]["runs"]]
            runs = {key: client.get(key).json() for key in keys}
            # A run that was made again has other timings under its old id, or the same work under a new one.
            assert list(differences(stored, runs)) == []
            added = {work_of(run) for key, run in runs.items() if key not in stored}
            assert added
            assert added & set(map(work_of, stored.values())) == set()


def work_of(run):
    return run["purpose"], run["python"], run["lock"], run["script"]
