import pytest

from app.domain.program import Data, Start
from tests.lab.releases import places


@pytest.mark.parametrize("start", [Start.SCRIPT, Start.SESSION])
def test_script_is_saved_under_its_name_and_reported_as_the_script(run, start):
    script = "import shop.prices\nprint(__file__, open('data.csv').read())\nshop.prices.mean([])"
    files = (("shop/prices.py", "def mean(x):\n    return 1 / len(x)"), ("data.csv", "é,1"), ("main.py", "other"))
    seen = run(script, start, name="main.py", files=files)
    assert seen.output.startswith("/work/main.py é,1")
    assert places(seen.failures[0]) == [("script.py", 3), ("/work/shop/prices.py", 2)]


def test_attached_bytes_reach_the_run_unchanged(run_here):
    content = bytes(range(256)) + b"\r\n"
    seen = run_here("print(open('in/a.bin', 'rb').read().hex())", files=(("in/a.bin", Data.of(content)),))
    assert seen.output.strip() == content.hex()


def test_frame_in_a_folder_named_after_a_library_is_the_reporters(run_here):
    seen = run_here("import xarray.xarray.io.a", files=(("xarray/xarray/io/a.py", "1 / 0"),))
    assert (seen.failures[0].type, seen.failures[0].library_frames) == ("ZeroDivisionError", ())


def test_traceback_of_a_thread_points_at_the_script(run):
    seen = run("import threading\nthreading.Thread(target=lambda: 1 / 0).start()", name="job.py")
    assert seen.exited_cleanly
    assert places(seen.failures[0])[-1] == ("script.py", 2)


@pytest.mark.parametrize("name", ["../up.py", "/tmp/a.py", "", "a\0.py", "x" * 300, "\ud800.py"], ids=range(6))
def test_name_that_is_no_file_in_the_folder_is_not_used(run_here, name):
    seen = run_here("import os\nprint(os.listdir('.'))", name=name, files=((name, "text"),))
    assert (seen.exited_cleanly, seen.output) == (True, "['script.py']\n")


def test_plain_script_echoes_nothing_and_stops_at_its_error(run):
    seen = run("1 + 1\nprint('a')\n{}['k']\nprint('b')")
    assert seen.output.startswith("a\nTraceback")
    assert (seen.steps, seen.tests, seen.figures, seen.failures[0].type) == ((), (), (), "KeyError")
