"""Posts about bugs that raise nothing, from their text to their findings, with uv and the sandbox."""

import pytest

from app.domain.findings import Verdict
from app.domain.program import Program
from app.domain.symptom import SymptomKind
from app.settings import Settings
from tests.investigation.cases import MemoryJournal, Result, case_of, no_advice, post
from tests.package_index import PYTHON, LocalIndex
from workers.investigation import Investigator
from workers.lab.sandbox_lab import SandboxLab

RIGHT = """
def total(items): return sum(items)
def add_up(items): return sum(items)
def count_up(items): return len(items)
def spin(): pass
def crash(): pass
"""
WRONG = """
import ctypes, time, warnings
def total(items): return sum(items[:-1])
def add_up(items):
    warnings.warn("add_up is deprecated. Use `count_up` or `sum_of` instead.", FutureWarning, stacklevel=2)
    return sum(items)
def count_up(items): return len(items)
def sum_of(items): return sum(items)
def spin(): time.sleep(600)
def crash(): ctypes.string_at(0)
"""
MENDED = WRONG.replace("[:-1]", "")
BOTH_WAYS = [("abacus", "1.0", "2.0", "broke"), ("abacus", "3.0", "2.0", "fixed")]


@pytest.fixture(scope="module")
def settings(cache_dir):
    with LocalIndex() as index:
        for version, source in {"1.0": RIGHT, "2.0": WRONG, "3.0": MENDED}.items():
            index.publish("abacus", version, f"202{version[0]}-01-01", source)
        yield Settings(index_url=index.url, cache_dir=cache_dir, pythons=(PYTHON,), torch_cpu_index_url="off")


@pytest.fixture
def investigate(settings):
    def run(text, **changes):
        journal, case = MemoryJournal(), case_of(f"{text}\n\nPython {PYTHON}, abacus==2.0")
        return Result(Investigator(settings.model_copy(update=changes), no_advice).investigate(case, journal), journal)

    return run


def run_reproducer(settings, result):
    return SandboxLab(settings).execute(Program(result.findings.reproducer), result.own_run.lock, 60)


@pytest.mark.parametrize(
    "text",
    [
        "```python\nimport abacus\nprint(abacus.total([1, 2, 4]))\n```\nExpected:\n```\n7\n```\nActual:\n```\n3\n```",
        post("import abacus\nresult = abacus.total([1, 2, 4])  # gives 3, should be 7", versions="It is wrong."),
        "```\n>>> import abacus\n>>> abacus.total([1, 2, 4])\n3\n```\nThat is wrong. It should return `7`.",
    ],
    ids=["blocks", "comment on an assignment", "session and sentence"],
)
def test_wrong_result_is_bisected_and_its_reproducer_prints_it(investigate, settings, text):
    result = investigate(text)
    symptom = result.findings.symptom
    assert (symptom.kind, symptom.shown, symptom.expected) == (SymptomKind.WRONG_RESULT, "3", "7")
    assert (result.boundaries, result.verified) == (BOTH_WAYS, [("abacus>=3.0",), ("abacus==1.0",)])
    assert run_reproducer(settings, result).output == "3\n"


def test_session_goes_on_after_a_stray_error(investigate):
    stray = ">>> abacus.totl([1])\nAttributeError: module 'abacus' has no attribute 'totl'"
    reported = ">>> abacus.total(None)\nTypeError: 'NoneType' object is not subscriptable"
    result = investigate(f"```\n>>> import abacus\n{stray}\n{reported}\n```")
    assert result.findings.verdict is Verdict.REPRODUCED


def test_warning_gets_the_advised_rewrite_that_keeps_the_value(investigate):
    shown = "sums.py:2: FutureWarning: add_up is deprecated. Use `count_up` or `sum_of` instead."
    result = investigate(
        "How do I get rid of this warning?\n\n" + post("import abacus\nx = abacus.add_up([5, 5])", shown)
    )
    assert result.boundaries == [("abacus", "1.0", "2.0", "broke")]
    rewrite, downgrade = result.findings.fixes
    assert (rewrite.verified, downgrade.requirements) == (True, ("abacus==1.0",))
    assert "+x = abacus.sum_of([5, 5])" in rewrite.diff


def test_unittest_file_is_run_as_tests_and_so_is_its_reproducer(investigate, settings):
    tests = (
        "import unittest\nimport abacus\n\nclass Sums(unittest.TestCase):\n"
        "    def test_count(self):\n        self.assertEqual(abacus.count_up([1]), 1)\n\n"
        "    def test_total(self):\n        self.assertEqual(abacus.total([1, 2]), 3)\n"
    )
    result = investigate(f"One of these tests fails.\n\n{post(tests)}")
    assert (result.findings.symptom.statement, result.boundaries) == ("Sums::test_total", BOTH_WAYS)
    assert "test_count" not in result.findings.minimal_script
    assert "AssertionError: 1 != 3" in run_reproducer(settings, result).output


def test_crash_is_a_symptom_of_its_own(investigate):
    result = investigate(post("import abacus\nabacus.crash()", "Segmentation fault (core dumped)"))
    assert (result.findings.symptom.kind, result.verified) == (SymptomKind.CRASH, [("abacus==1.0",)])


def test_hang_is_bisected(investigate):
    result = investigate(f"This hangs forever.\n\n{post('import abacus; abacus.spin()')}", run_seconds=8)
    assert (result.findings.symptom.kind, result.boundaries) == (SymptomKind.HANG, BOTH_WAYS[:1])
