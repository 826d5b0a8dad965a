"""What a second process need not ask a remote index again."""

import re
import time

import pytest

from workers.environments import index as index_module
from workers.environments.index import PackageIndex
from workers.environments.resolutions import Resolutions

PAGE = "/simple/steady/"


@pytest.fixture
def remote(index, monkeypatch):
    monkeypatch.setattr(index_module, "_LOOPBACK", re.compile("no host"))
    index.publish("steady", "1.0", "2023-01-01")
    return index


def versions(url, cache_dir, *, refresh=False):
    packages = PackageIndex(url, kept=Resolutions(cache_dir))
    if refresh:
        packages.refresh("steady")
    return [str(release.version) for release in packages.releases("steady")]


@pytest.mark.parametrize("html", [False, True])
def test_kept_page_gives_the_same_releases(remote, tmp_path, html):
    remote.html = html
    first, second = (PackageIndex(remote.url, kept=Resolutions(tmp_path)).releases("steady") for _ in range(2))
    assert (len(first), second, remote.requests) == (1, first, [PAGE])


def test_page_is_asked_for_again_after_ten_minutes_or_a_refresh(remote, tmp_path, monkeypatch):
    versions(remote.url, tmp_path)
    remote.publish("steady", "1.1", "2023-02-01")
    assert versions(remote.url, tmp_path) == ["1.0"]
    assert versions(remote.url, tmp_path, refresh=True) == ["1.0", "1.1"]
    remote.publish("steady", "1.2", "2023-03-01")
    later = time.time() + 601
    monkeypatch.setattr(time, "time", lambda: later)
    assert versions(remote.url, tmp_path) == ["1.0", "1.1", "1.2"]


def test_page_of_an_index_with_a_password_is_not_kept(remote, tmp_path):
    assert versions(remote.url.replace("://", "://user:hunter2@"), tmp_path) == ["1.0"]
    assert not list(tmp_path.iterdir())


def test_index_on_this_machine_is_always_asked(index, tmp_path):
    index.publish("steady", "1.0", "2023-01-01")
    versions(index.url, tmp_path)
    index.publish("steady", "1.1", "2023-02-01")
    assert versions(index.url, tmp_path) == ["1.0", "1.1"]


def test_uv_reuses_its_pages_although_the_index_allows_no_caching(remote, lab_with, request_for, tmp_path):
    lab_with(cache_dir=tmp_path).resolve(request_for("steady"))
    remote.requests.clear()
    assert lab_with(cache_dir=tmp_path).resolve(request_for("steady<2")).packages == {"steady": "1.0"}
    assert remote.requests == []
