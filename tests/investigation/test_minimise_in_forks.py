"""The minimiser tries candidates in forked runs, and publishes only what a fresh one showed."""

import pytest

from app.domain.program import Start
from tests.investigation.cases import case_of, investigate_in, no_advice, post
from tests.investigation.table_lab import PASS, TableLab, raises, releases
from tests.investigation.test_replay import in_slices

SETTINGS = "".join(f"pandas.set({number})\n" for number in range(8))
TEXT = post(f"import json\nimport pandas\n{SETTINGS}pandas.go()", "ValueError: bad frame", "Python 3.11, pandas 2.1.0")
LEAST = "import pandas\npandas.set(2)\npandas.set(5)\npandas.go()\n"


def needing(*pieces):
    return lambda script: all(piece in script for piece in pieces)


TRUTH = needing("set(2)", "set(5)")


def lab_where(in_fork=TRUTH, fresh=TRUTH):
    def outcome(v):
        script = v.program.script
        fails = (in_fork if v.forked else fresh)(script)
        ran.extend([(v.forked, script)] * (v.program.start is not Start.TRACED))
        return raises("ValueError", "bad frame", line=len(script.splitlines())) if fails else PASS

    lab = TableLab({"pandas": releases("2.1.0")}, outcome)
    ran = lab.ran = []
    return lab


def test_one_fresh_run_confirms_what_the_forks_found():
    result = investigate_in(lab := lab_where(), case_of(TEXT))
    assert result.findings.minimal_script == LEAST
    assert [script for forked, script in lab.ran if not forked and "set(0)" not in script] == [LEAST]


def drifting():
    left = iter(range(3))
    return lambda script: next(left, None) is not None and TRUTH(script)


@pytest.mark.parametrize(
    "in_fork",
    [lambda: needing("absent"), needing, lambda: needing("set(2)"), drifting],
    ids=["never", "always", "with less", "only at first"],
)
def test_forks_that_show_the_symptom_otherwise_do_not_change_the_result(in_fork):
    assert investigate_in(lab_where(in_fork()), case_of(TEXT)).findings.minimal_script == LEAST


def test_forks_that_never_show_it_are_soon_given_up():
    investigate_in(lab := lab_where(needing("absent")), case_of(TEXT))
    assert sum(forked for forked, _ in lab.ran) == 2


def test_import_that_only_a_fresh_run_needs_is_kept():
    lab = lab_where(fresh=needing("set(2)", "set(5)", "json"))
    assert investigate_in(lab, case_of(TEXT)).findings.minimal_script == f"import json\n{LEAST}"


@pytest.mark.parametrize("runs", [6, 12, 18, 120])
def test_any_budget_gives_a_confirmed_script_and_the_same_one_in_slices(runs):
    whole = investigate_in(lab := lab_where(), case_of(TEXT), budget_runs=runs)
    assert whole.findings.minimal_script.strip() in [script.strip() for forked, script in lab.ran if not forked]
    findings, journal = in_slices(TEXT, lambda _: (lab_where(), no_advice), budget_runs=runs)
    assert findings == whole.findings
    assert list(journal.stored) == list(whole.journal.stored)
