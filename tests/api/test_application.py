import re
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient

from app.api.application import create_api
from app.settings import Settings
from app.store.database import Database
from tests.reports.samples import KNOWN_ISSUE, POST, idle_service
from tests.servers import free_port

ROOT = "http://testserver"


@pytest.mark.parametrize(
    ("method", "path", "status", "cause"),
    [
        ("GET", "/nothing", 404, "nothing at this address"),
        ("PUT", "/match", 405, "PUT"),
        ("GET", "/reports/%00", 404, "no such report"),
        ("GET", "/reports/unknown/events", 404, "no such report"),
        ("GET", "/reports/unknown?wait=nan", 422, "wait"),
        ("GET", "/known-issues/unknown", 404, "'unknown'"),
    ],
)
def test_every_error_is_a_problem_document(client, method, path, status, cause):
    response = client.request(method, path)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert set(response.json()) == {"type", "title", "status", "detail"}
    assert cause in response.json()["detail"]


def test_known_issues_are_searched_and_read_without_a_key(client):
    found = client.get("/known-issues", params={"q": "dataframe APPEND", "package": "Pandas"}).json()
    assert KNOWN_ISSUE in [issue["id"] for issue in found["items"]]
    assert client.get("/known-issues", params={"q": "append zzzz"}).json() == {"items": [], "total": 0}
    assert client.get(f"/known-issues/{KNOWN_ISSUE}").json()["package"] == "pandas"


def test_openapi_types_every_response_and_gives_errors_as_problems(client):
    spec = client.get(f"{ROOT}/openapi.json").json()
    for operation in (each for path in spec["paths"].values() for each in path.values()):
        for status, response in operation["responses"].items():
            assert status == "204" or all(
                each.get("schema") or each["itemSchema"] for each in response["content"].values()
            )
            assert status.startswith("2") or list(response["content"]) == ["application/problem+json"]
    assert len(spec["paths"]["/api/v1/reports"]["post"]["requestBody"]["content"]) == 3


def test_docs_page_loads_nothing_from_other_hosts(client):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', client.get(f"{ROOT}/docs").text)
    assert addresses
    assert all(address.startswith("/docs/") and client.get(ROOT + address).is_success for address in addresses)


def test_links_start_with_the_public_url(tmp_path):
    with idle_service(tmp_path, public_url="https://example.org/bot/") as service:
        report = TestClient(create_api(service)).post("/api/v1/reports", content=POST).json()
    assert report["url"] == f"https://example.org/bot/reports/{report['id']}"
    assert report["url"] in report["reply"]


def test_without_its_database_the_service_is_alive_but_not_ready_and_names_no_host(client, service):
    assert client.get(f"{ROOT}/readyz").json() == {"status": "ok", "broker": "embedded"}
    gone = Database(Settings(database_url=f"postgresql://127.0.0.1:{free_port()}/reports"))
    client.app.state.service = replace(service, database=gone)
    assert client.get(f"{ROOT}/healthz").status_code == 200
    for response in (client.get(f"{ROOT}/readyz"), client.post("/reports", content=POST)):
        assert (response.status_code, response.headers["retry-after"]) == (503, "5")
        assert "127.0.0.1" not in response.text


def test_search_recognises_an_error_with_the_reporters_own_values(client):
    error = "RuntimeError: mat1 and mat2 shapes cannot be multiplied (17x933 and 411x29)"
    [match] = client.post("/match", json={"text": error}).json()["matches"]
    assert client.get("/known-issues", params={"q": error}).json()["items"][0]["id"] == match["id"]
