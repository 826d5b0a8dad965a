"""A fault of the service's ends a report as `failed`, with the reason, and is never taken for the script's."""

import os
import subprocess

import pytest

from tests.faults.cluster import mainly_on
from tests.package_index import GADGET_POST, assert_solved
from tests.servers import free_port

TWICE = {"REPROBOT_MAX_ATTEMPTS": "2", "REPROBOT_LEASE_SECONDS": "60"}


@pytest.fixture
def small_disk(tmp_path):
    """Yield a folder with a disk of its own, and a function that sets how much of it is free."""
    folder = tmp_path / "disk"
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1g", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")

    def leave_free(size):
        disk = os.statvfs(folder)
        used = (disk.f_blocks - disk.f_bfree) * disk.f_frsize
        subprocess.run(["mount", "-o", f"remount,size={used + size}", folder], check=True)

    yield folder, leave_free
    subprocess.run(["umount", "--lazy", folder], check=True)


def assert_our_fault(report, cause):
    assert (report["status"], report["reproduction"]["verdict"]) == ("failed", None)
    assert cause in report["error"]
    assert [run for run in report["reproduction"]["runs"] if run["outcome"] != "same_failure"] == []
    assert report["failure"]["type"] == "AttributeError"


@mainly_on("sqlite")
def test_unreachable_index_is_named(embedded):
    embedded.start_server(REPROBOT_INDEX_URL=f"http://127.0.0.1:{free_port()}/simple", **TWICE)
    assert_our_fault(embedded.ended_once(embedded.submit(GADGET_POST)), "The package index cannot be reached")


@mainly_on("sqlite")
def test_full_cache_disk_is_named_and_the_cache_works_once_there_is_room(small_disk, embedded):
    folder, leave_free = small_disk
    embedded.start_server(REPROBOT_CACHE_DIR=str(folder), **TWICE)
    # The disk fills up at a later step each time.
    for size in (4096, 16 * 4096, 2**20):
        leave_free(size)
        assert_our_fault(embedded.ended_once(embedded.submit(GADGET_POST)), "No space left")
    leave_free(2**30)
    assert_solved(embedded.ended_once(embedded.submit(GADGET_POST)))
