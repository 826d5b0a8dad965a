"""Each case has a process of its own, as only one without threads forks."""

import subprocess
import sys

import psutil
import pytest

from tests.servers import eventually

START = """\
import os, signal, sys, threading, psutil
from app.catalog.outlines import LazyCatalog
from app.domain.failure import Failure
from app.domain.reading import StatedEnvironment
from app.matching import Matcher
from app.settings import Settings
from reprobot.triage.forked_matcher import ForkedMatcher

settings = Settings(encoder="off", cache_dir=sys.argv[1])
matcher, stated = ForkedMatcher(settings, LazyCatalog(settings.cache_dir)), StatedEnvironment()
first, second = Failure("KeyError", "'warp'"), Failure("RuntimeError", "mat1 and mat2 shapes cannot be")
"""
SAME = """
advice = [matcher.advise(each, stated) for each in (first, second)]
print("numpy" in sys.modules)
assert advice == [Matcher(settings, matcher.known_issues).advise(each, stated) for each in (first, second)]
matcher.close()
assert not psutil.Process().children()
"""


def output_of(program, cache_dir):
    return subprocess.run([sys.executable, "-c", START + program, cache_dir], stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    ("steps", "matches_here"),
    [
        ("assert matcher.begin(first, stated)", False),
        ("assert matcher.begin(first, stated); psutil.Process().children()[0].kill()", True),
        ("threading.Thread(target=signal.pause, daemon=True).start(); assert not matcher.begin(first, stated)", True),
    ],
    ids=["child", "child that died", "threads"],
)
def test_advice_is_the_ordinary_matchers(tmp_path, steps, matches_here):
    done = output_of(steps + SAME, tmp_path)
    assert (done.returncode, done.stdout) == (0, f"{matches_here}\n")


def test_child_does_not_outlive_a_parent_that_is_killed(tmp_path):
    steps = (
        "matcher.begin(first, stated); print(psutil.Process().children()[0].pid, flush=True); os.kill(os.getpid(), 9)"
    )
    child = int(output_of(steps, tmp_path).stdout)
    assert eventually(lambda: not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE)
