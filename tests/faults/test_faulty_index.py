"""Whole reports, against an index that fails them and a cache that is damaged."""

import json
import os
import signal

import psutil
import pytest

from tests.cli.commands import reprobot
from tests.faults.cluster import HASTY, Cluster
from tests.package_index import GADGET_POST, PYTHON, LocalIndex, assert_solved, publish_gadget
from tests.servers import eventually

ONCE = {"REPROBOT_MAX_ATTEMPTS": "1", "REPROBOT_LEASE_SECONDS": "60"}
MAPS_ITS_TABLE = """
import ctypes, mmap, os
with open(os.path.join(__path__[0], 'table.bin'), 'rb') as file:
    libc = ctypes.CDLL(None)
    libc.mmap.restype = ctypes.c_void_p
    ctypes.string_at(libc.mmap(None, 65536, mmap.PROT_READ, mmap.MAP_PRIVATE, file.fileno(), 0), 65536)
"""


@pytest.fixture
def package_index():
    with LocalIndex() as index:
        publish_gadget(index)
        yield index


@pytest.fixture
def site(settings_variables, tmp_path):
    own = {"REPROBOT_DATABASE_URL": f"sqlite:///{tmp_path}/db", "REPROBOT_CACHE_DIR": str(tmp_path / "cache")}
    with Cluster(settings_variables | HASTY | ONCE | own) as cluster:
        yield cluster


def test_no_fault_leaves_a_verdict_or_a_run_for_an_identical_report_to_inherit(site, package_index):
    site.start_server()
    for part, fault in [
        ("/simple/gadget", "is in maintenance"),
        ("/files/gadget-2.1.0", "truncates"),
        ("/files/gadget-1.1.1", "breaks off"),
    ]:
        package_index.fail(part, fault)
        report = site.ended_once(site.submit(GADGET_POST))
        assert report["status"] == "failed"
        assert "index" in report["error"]
        assert {run["outcome"] for run in report["reproduction"]["runs"]} <= {"same_failure", "passed"}
        package_index.mend()
    assert_solved(site.ended_once(site.submit(GADGET_POST)))


@pytest.mark.parametrize("broker", [False, pytest.param(True, marks=pytest.mark.heavy)], ids=["embedded", "celery"])
def test_report_passes_one_whose_download_hangs(site, package_index, request, broker):
    site.variables["REPROBOT_WORKER_THREADS"] = "1"
    if broker:
        site.variables["REPROBOT_BROKER_URL"] = request.getfixturevalue("redis_server").url
        site.start_worker()
    site.start_server()
    package_index.fail("/files/gadget", "is silent")
    stalled = site.submit(GADGET_POST)
    eventually(lambda: any(path.startswith("/files") for path in package_index.requests))
    other = site.submit("```python\nimport math\nprint(math.sqrt(-1))\n```")
    assert site.ended_once(other)["reproduction"]["verdict"] == "reproduced"
    assert site.client.get(f"/reports/{stalled}").json()["status"] == "running"
    package_index.mend()
    assert_solved(site.ended_once(stalled))


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_uv_ends_with_the_service(site, package_index, ending):
    site.start_server()
    package_index.fail("/files/gadget", "is silent")
    site.submit(GADGET_POST)
    eventually(lambda: any(path.startswith("/files") for path in package_index.requests))
    [uv] = [child for child in psutil.Process(site.server.pid).children() if child.name() == "uv"]
    site.server.send_signal(ending)
    site.server.wait()

    def has_ended():
        try:
            return uv.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert eventually(has_ended, seconds=60)


def test_truncated_file_in_the_cache_is_no_crash_and_doctor_finds_it(settings_variables, package_index, tmp_path):
    package_index.publish("gadget", "3.0.0", "2024-07-01", MAPS_ITS_TABLE, {"gadget/table.bin": "x" * 65536})
    (tmp_path / "post.md").write_text("With gadget==3.0.0:\n\n```python\nimport gadget\nraise KeyError('own')\n```")
    variables = settings_variables | {"REPROBOT_CACHE_DIR": str(tmp_path / "cache"), "REPROBOT_PYTHONS": PYTHON}

    def failure():
        report = json.loads(reprobot("triage", "--json", str(tmp_path / "post.md"), variables=variables).stdout)
        return report["reproduction"]["verdict"], report["failure"]["type"]

    def truncate():
        os.truncate(next(tmp_path.glob("cache/wheels/*/files/gadget/table.bin")), 100)

    assert failure() == ("reproduced", "KeyError")
    truncate()
    assert failure() == ("reproduced", "KeyError")
    truncate()
    assert "damaged files in gadget-" in reprobot("doctor", variables=variables).stdout
    assert not list(tmp_path.glob("cache/wheels/*/files/gadget/table.bin"))
