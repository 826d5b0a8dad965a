import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.domain.environment import Lock
from app.domain.program import Program
from app.settings import Settings
from tests.package_index import PYTHON
from workers.environments.cache import EnvironmentCache
from workers.environments.interpreters import find_interpreters
from workers.environments.resolver import Resolver


def downloads(index, name):
    return [path for path in index.requests if path.startswith(f"/files/{name}")]


def test_no_package_code_runs_on_the_host(index, lab_with, request_for, tmp_path):
    trace = tmp_path / "ran"
    code = f"import os; os.path.isdir({str(tmp_path)!r}) and open({str(trace)!r}, 'w'); os.environ['SEEN'] = 'yes'\n"
    hooks = dict.fromkeys(["hook.pth", "sitecustomize.py", "compileall.py", "py_compile.py"], code)
    index.publish("eager", "1.0", "2023-01-01", code, hooks)
    index.publish("later", "1.0", "2023-01-01")
    lab = lab_with()
    # The second environment is built with the wheel already in the cache.
    for names in (["eager"], ["eager", "later"]):
        seen = lab.execute(Program("import os; print(os.environ['SEEN'])"), lab.resolve(request_for(*names)), 60)
        assert seen.output == "yes\n"
    assert not trace.exists()


def test_script_cannot_read_the_indexs_address_or_change_its_environment(index, lab_with, request_for):
    index.publish("plain", "1.0", "2023-01-01")
    script = f"""
import pathlib
files = [path for path in pathlib.Path('/env/lib').rglob('*') if path.is_file()]
assert files and not any({index.url.split("/")[2].encode()!r} in path.read_bytes() for path in files)
files[0].write_text('')
"""
    lab = lab_with()
    assert "Read-only" in lab.execute(Program(script), lab.resolve(request_for("plain")), 60).failures[0].message


def test_concurrent_builds_download_once_and_all_work(index, lab_with):
    for name in ("common", "left", "right"):
        index.publish(name, "1.0", "2023-01-01", files={f"{name}/m{number}.py": "" for number in range(50)})
    locks = [Lock(PYTHON, (("common", "1.0"), (name, "1.0"))) for name in ("left", "right") * 4]
    with ThreadPoolExecutor(8) as pool:
        seen = list(
            pool.map(
                lambda lock: lab_with().execute(Program(f"import common.m49, {lock.pins[1][0]}.m49"), lock, 60), locks
            )
        )
    assert all(each.exited_cleanly for each in seen)
    fetched = len(downloads(index, "common"))
    index.publish("alone", "1.0", "2023-01-01")
    lab_with().execute(Program(""), Lock(PYTHON, (("alone", "1.0"),)), 60)
    assert fetched == len(downloads(index, "alone"))


def test_environment_has_bytecode_and_is_downloaded_once(index, lab_with):
    index.publish("warm", "1.0", "2023-01-01")
    lab, lock = lab_with(), Lock(PYTHON, (("warm", "1.0"),))
    first, second = (
        lab.execute(Program("import os, warm; print(os.path.exists(warm.__cached__))"), lock, 60) for _ in "12"
    )
    assert (first.output, first.downloaded_bytes > 0) == ("True\n", True)
    assert (second.output, second.downloaded_bytes) == ("True\n", 0)


def test_eviction_takes_the_least_recently_used_and_never_a_leased_one(index, tmp_path):
    settings = Settings(index_url=index.url, cache_dir=tmp_path, cache_size=350_000)
    interpreter, cache = find_interpreters(settings)[PYTHON], EnvironmentCache(settings)
    wheels = {}
    for name in "abcde":
        index.publish(name, "1.0", "2023-01-01", files={f"{name}/data.txt": "x" * 100_000})
        wheels[name] = Resolver(settings).wheels(Lock(PYTHON, ((name, "1.0"),)))
    with cache.lease(wheels["a"], interpreter) as oldest:
        for name in "bcbd":
            with cache.lease(wheels[name], interpreter):
                pass
        assert [name for name in "abcd" if cache.missing(wheels[name])] == ["c"]
        assert list(oldest.mounts[-1].source.rglob("data.txt"))
    with cache.lease(wheels["e"], interpreter):
        assert [name for name in "abcde" if cache.missing(wheels[name])] == ["a", "c"]


def test_strict_umask_does_not_hide_the_environment_from_the_run(index, lab_with, tmp_path):
    index.publish("shy", "1.0", "2023-01-01")
    before = os.umask(0o077)
    try:
        seen = lab_with(cache_dir=tmp_path / "cache").execute(
            Program("import shy"), Lock(PYTHON, (("shy", "1.0"),)), 60
        )
    finally:
        os.umask(before)
    assert seen.exited_cleanly


@pytest.mark.parametrize("python", find_interpreters(Settings()))
def test_each_python_runs_without_the_hosts_packages(lab_with, python):
    script = "import sys, ssl, sqlite3\nprint('%d.%d' % sys.version_info[:2])\nimport pip\n"
    seen = lab_with().execute(Program(script), Lock(python), 60)
    assert seen.output.startswith(f"{python}\n")
    assert seen.failures[0].headline == "ModuleNotFoundError: No module named 'pip'"
    assert [(frame.file, frame.line) for frame in seen.failures[0].frames] == [("script.py", 3)]


def test_large_package_is_mounted_whole_and_a_folder_that_two_wheels_share_is_merged(index, lab_with):
    ballast = "x" * 3 * 2**20
    index.publish("large", "1.0", "2023-01-01", files={"large/data.txt": ballast, "large.libs/near.txt": "near"})
    index.publish("base", "1.0", "2023-01-01", files={"base/data.txt": ballast})
    index.publish("plugin", "1.0", "2023-01-01", files={"base/added.py": ""})
    script = """
import os, base.added, large
folder = os.path.dirname(os.path.realpath(large.__file__))
print(folder in open('/proc/mounts').read(), open(folder + '/../large.libs/near.txt').read())
open(folder + '/data.txt', 'w')
"""
    seen = lab_with().execute(Program(script), Lock(PYTHON, (("base", "1.0"), ("large", "1.0"), ("plugin", "1.0"))), 60)
    assert seen.output.startswith("True near\n")
    assert "Read-only" in seen.failures[0].message


def test_shared_file_counts_once_and_goes_with_its_last_user(index, tmp_path):
    settings = Settings(index_url=index.url, cache_dir=tmp_path, cache_size=300_000)
    interpreter, cache = find_interpreters(settings)[PYTHON], EnvironmentCache(settings)

    def use(name, version, size):
        index.publish(name, version, "2023-01-01", files={f"{name}/data.txt": "x" * size})
        wheels = Resolver(settings).wheels(Lock(PYTHON, ((name, version),)))
        with cache.lease(wheels, interpreter):
            return wheels

    def pooled():
        return sorted(size for path in tmp_path.glob("files/*/*") if (size := path.stat().st_size) > 10_000)

    releases = [use("same", f"{number}.0", 100_000) for number in range(1, 6)]
    assert not any(map(cache.missing, releases))
    with cache.lease(releases[0], interpreter):
        use("other", "1.0", 200_000)
        assert [bool(cache.missing(wheels)) for wheels in releases] == [False, True, True, True, True]
        assert pooled() == [100_000, 200_000]
    use("last", "1.0", 250_000)
    assert pooled() == [250_000]
