import random

import pytest

from tests.package_index import LocalIndex
from workers.environments.index import PackageIndex
from workers.environments.remote_wheels import WheelSources, find_in_wheel
from workers.environments.transfers import Transfers

BALLAST = random.Random(0).randbytes(2**20).hex()


@pytest.fixture
def index():
    with LocalIndex() as index:
        index.ranges = True
        index.publish("gadget", "1.0", "2024-01-01", "def spin(): ...", {"gadget/table.txt": BALLAST})
        yield index


def find(index, files=r"gadget/__init__\.py"):
    [wheel] = PackageIndex(index.url).release("gadget", "1.0").wheels
    return find_in_wheel(Transfers(5), wheel, files, [r"def spin\(", "turn"]), wheel.size


def test_one_file_is_searched_without_a_download(index):
    found, size = find(index)
    assert found == (r"def spin\(",)
    assert index.bytes_sent < size / 3


def test_wheel_without_the_file_has_no_sign(index):
    assert find(index, r"gadget/gone\.py")[0] == ()


@pytest.mark.parametrize("fault", ["no ranges", 503, "is in maintenance", "breaks off"])
def test_index_that_sends_no_good_parts_gives_no_answer(index, fault):
    index.ranges = fault != "no ranges"
    index.fail("/files/", fault)
    assert find(index)[0] is None


def test_small_wheel_is_searched_whole_in_one_request_and_then_from_the_cache(index, tmp_path):
    files = {f"tiny/part_{number}.py": "" for number in range(9)} | {"tiny/the/last/of/all.py": "def zanzibar(): ..."}
    index.publish("tiny", "1.0", "2024-01-01", files=files)
    [wheel] = PackageIndex(index.url).release("tiny", "1.0").wheels
    for _cache in ("empty", "full"):
        assert WheelSources(Transfers(5), tmp_path).find(wheel, r".*\.py", ["turn", "zanzibar"]) == ("zanzibar",)
    assert index.requests == ["/simple/tiny/", f"/files/{wheel.filename}"]
    assert not any(b"zanzibar" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
