import shutil
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from app.access import callers
from app.store.database import database_url as url_of
from app.web.site import create_site
from tests.reports.samples import idle_service
from tests.web.clients import client_of

PATIENCE_MS = 60_000


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """Shared, as a new one's routes and matcher take longer to build than most tests take to run."""
    with idle_service(tmp_path_factory.mktemp("site"), max_attempts=1, lease_seconds=3600) as service:
        yield create_site(service)


@pytest.fixture
def service(site):
    """The site's service. Its database is put back after each test."""
    path = url_of(site.state.service.settings).database
    with closing(sqlite3.connect(path)) as live, closing(sqlite3.connect(":memory:")) as before:
        live.backup(before)
        yield site.state.service
        before.backup(live)


@pytest.fixture
def reporter(site, service):
    return client_of(site)


@pytest.fixture
def stranger(site, service):
    return client_of(site)


@pytest.fixture
def maintainer(site, service):
    client = client_of(site)
    client.post("/sign-in", data={"key": callers.create_key(service.database, "maintainer")})
    return client


# Playwright's event loop must be gone before another module's tests start theirs.
@pytest.fixture(scope="module")
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "No Chromium is on PATH. `scripts/system-packages.sh test` installs it."
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def open_tab(chromium):
    """The test fails if a page breaks its policy, throws, or asks another host for anything."""
    contexts, faults = [], []

    def open_tab(address, **options):
        context = chromium.new_context(base_url=address, permissions=["clipboard-read", "clipboard-write"], **options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        context.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        return context.new_page()

    yield open_tab
    for context in contexts:
        context.close()
    assert faults == []
