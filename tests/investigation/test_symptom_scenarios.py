"""Symptoms that raise nothing, on tables of outcomes."""

from dataclasses import replace
from itertools import count
from random import Random

import pytest
from packaging.version import Version as V

from app.domain.case import Case
from app.domain.failure import Failure, Frame
from app.domain.findings import Verdict
from app.domain.observed import Ending, RanTest, Step
from app.domain.reading import Claim, Kind, Reading, Role, Script, StatedEnvironment
from app.domain.run import Observation, Outcome
from app.domain.symptom import SymptomKind
from tests.investigation.cases import TODAY, investigate_in
from tests.investigation.table_lab import HANG, PASS, TableLab, releases, session

VERSIONS = "1.0.0 1.1.0 1.2.0 1.2.1 2.0.0 2.0.1 2.1.0 2.2.0 2.3.0 3.0.0"
SCRIPT = "import pandas\nprint(pandas.about())\nprint(pandas.go())\n"
ACTUAL, EXPECTED = Claim("[1, 2]", Role.ACTUAL, 3), Claim("[1, 2, 3]", Role.EXPECTED, 3)


def investigate(outcome, complaint, claims=(), version="2.1.0", script=SCRIPT, **fields):
    stated = StatedEnvironment("3.11", {"pandas": version} if version else {})
    scripts = (Script(script, script, tuple(claims)),)
    reading = Reading(Kind.FAILURE, scripts=scripts, environment=stated, complaint=complaint, **fields)
    lab = TableLab({"pandas": releases(VERSIONS), "pytest": releases("8.0")}, outcome)
    return investigate_in(lab, Case(reading, TODAY, TODAY, trusted=True))


def since(values):
    """The value of the latest of these releases that is not after the installed one."""
    return lambda v: [value for release, value in values.items() if v.pandas >= V(release)][-1]


def wrong_result(outputs, *claims, **options):
    """The statement before the one in question prints something else on every release."""
    output = since(outputs) if isinstance(outputs, dict) else outputs

    def outcome(v):
        return session(v.program, {"about": f"build {v.pandas}\n", "go": f"{output(v)}\n"})

    return investigate(outcome, SymptomKind.WRONG_RESULT, claims, **options)


@pytest.mark.parametrize("claims", [(ACTUAL, EXPECTED), (EXPECTED,)], ids=["both", "only the expected"])
@pytest.mark.parametrize("line", [3, None], ids=["of a statement", "of the script"])
def test_expected_output_is_bisected_both_ways_and_verifies_fixes(claims, line):
    outputs = {"1": "[1, 2, 3]", "2.0.1": "[1, 2]", "2.3": "[np.int64(1), np.int64(2), np.int64(3)]"}
    result = wrong_result(outputs, *(replace(claim, line=line) for claim in claims))
    assert result.findings.verdict is Verdict.REPRODUCED
    assert result.boundaries == [("pandas", "2.0.0", "2.0.1", "broke"), ("pandas", "2.3.0", "2.2.0", "fixed")]
    assert (result.verified, result.changes) == ([("pandas>=2.3.0",), ("pandas==2.0.0",)], [])
    assert result.findings.minimal_script == "import pandas\nprint(pandas.go())\n"
    assert (result.own_run.outcome, result.own_run.shown) == (Outcome.SAME_FAILURE, "[1, 2]")


@pytest.mark.parametrize("role", [Role.ACTUAL, Role.SHOWN])
def test_without_an_expected_output_there_are_changes_and_no_fix(role):
    outputs = {"1": "[]", "1.2": "[1, 2]", "2.2": "[1,  2]", "2.3": "[1, 2, 3]", "3": "[0]"}
    result = wrong_result(outputs, replace(ACTUAL, role=role))
    assert (result.findings.verdict, result.boundaries, result.findings.fixes) == (Verdict.REPRODUCED, [], ())
    assert result.changes == [("2.2.0", "2.3.0", "[1,  2]", "[1, 2, 3]"), ("1.1.0", "1.2.0", "[]", "[1, 2]")]


def test_third_output_is_a_change_and_no_fix():
    result = wrong_result({"1": "[1, 2]", "2.3": "[7]"}, ACTUAL, EXPECTED)
    assert (result.boundaries, result.changes) == ([], [("2.2.0", "2.3.0", "[1, 2]", "[7]")])
    assert "every version" not in result.notes


def test_string_of_several_lines_may_be_quoted_as_it_prints():
    result = wrong_result({"1": r"'# lost\na'", "2.3": "'a'"}, Claim("# lost\na", Role.ACTUAL, 3))
    assert (result.findings.verdict, result.changes[0][:2]) == (Verdict.REPRODUCED, ("2.2.0", "2.3.0"))


def test_last_call_that_returns_nothing_is_watched():
    output = since({"1": "", "2.2": "0"})
    script = "from pandas import *\nroot(4)\n"
    result = investigate(lambda v: session(v.program, {"root": output(v)}), SymptomKind.WRONG_RESULT, script=script)
    assert (result.findings.verdict, result.changes) == (Verdict.INCONCLUSIVE, [("2.1.0", "2.2.0", "", "0")])


def raised(kind, message, line=3):
    return Failure(kind, message, (Frame("script.py", line, "<module>"), Frame("pandas/a.py", 1, "go", "pandas")))


@pytest.mark.parametrize(
    ("kind", "changes"),
    [("ValueError", [("2.2.0", "2.3.0", "", "ValueError: no size")]), ("AttributeError", [])],
)
def test_later_release_that_refuses_an_earlier_statement_is_a_change(kind, changes):
    def outcome(v):
        if v.pandas < V("2.3") or "about" not in v.program.script:
            return session(v.program, {"go": "[1, 2]"})
        errors = raised(kind, "no size", 2), raised("NameError", "name 'f' is not defined")
        steps = Step(1, 1), Step(2, 2, failure=errors[0]), Step(3, 3, failure=errors[1])
        return Observation(ending=Ending.FAILED, failures=errors, steps=steps)

    assert investigate(outcome, SymptomKind.WRONG_RESULT, [ACTUAL]).changes == changes


@pytest.mark.parametrize(
    ("later", "is_a_change"),
    [(raised("ValueError", "the axis must not be empty"), True), (raised("TypeError", "go was removed"), False)],
)
def test_later_release_with_another_error_is_a_change_and_no_fix(later, is_a_change):
    reported = raised("IndexError", "nothing is at that place")
    error = since({"1": reported, "2.3": later})
    result = investigate(lambda v: Observation(ending=Ending.FAILED, failures=(error(v),)), None, failures=(reported,))
    assert result.changes == [("2.2.0", "2.3.0", reported.headline, later.headline)] * is_a_change
    assert (result.boundaries, result.verified) == ([], [])
    assert "every version" in result.notes


def test_difference_in_spacing_counts_when_it_is_the_bug():
    claims = Claim("a  b", Role.ACTUAL, 3), Claim("a b", Role.EXPECTED, 3)
    assert wrong_result({"1": "a  b", "2.2": "a b"}, *claims).boundaries == [("pandas", "2.2.0", "2.1.0", "fixed")]
    assert wrong_result({"1": "a b"}, *claims).findings.verdict is Verdict.NOT_REPRODUCED


@pytest.mark.parametrize(
    ("output", "claims", "verdict"),
    [
        ("[1, 2, 3]", (ACTUAL, EXPECTED), Verdict.NOT_REPRODUCED),
        ("[1, 2, 3]", (EXPECTED,), Verdict.NOT_REPRODUCED),
        ("[1, 2, 3]", (ACTUAL,), Verdict.NOT_REPRODUCED),
        ("[4]", (ACTUAL, EXPECTED), Verdict.INCONCLUSIVE),
        ("Row(1; 2)", (ACTUAL,), Verdict.INCONCLUSIVE),
        ("Row(1; 2; 3)", (EXPECTED,), Verdict.INCONCLUSIVE),
        ("[1, 2]", (), Verdict.INCONCLUSIVE),
    ],
)
def test_did_not_reproduce_is_said_only_when_the_symptom_is_known_and_absent(output, claims, verdict):
    assert wrong_result({"1": output}, *claims).findings.verdict is verdict


def test_complaint_without_output_is_inconclusive_and_lists_changes():
    output = since({"1": "4", "2.2": "5"})
    result = investigate(lambda v: session(v.program, {"go": output(v)}), SymptomKind.WRONG_RESULT)
    assert (result.findings.verdict, result.changes) == (Verdict.INCONCLUSIVE, [("2.1.0", "2.2.0", "4", "5")])
    assert {run.outcome for run in result.journal.runs()} == {Outcome.PASSED}


def test_shown_output_that_the_reporters_version_does_not_print_is_what_they_wanted():
    result = wrong_result({"1": "[1, 2]", "2.3": "[1, 2, 3]"}, replace(EXPECTED, role=Role.SHOWN))
    assert (result.findings.verdict, result.findings.symptom.expected) == (Verdict.REPRODUCED, "[1, 2, 3]")
    assert result.boundaries == [("pandas", "2.3.0", "2.2.0", "fixed")]


def test_of_two_shown_outputs_the_one_that_the_reporters_version_lacks_is_wanted():
    result = wrong_result({"1": "[1, 2, 3]", "2": "[1, 2]"}, *(replace(c, role=Role.SHOWN) for c in (ACTUAL, EXPECTED)))
    assert (result.findings.symptom.actual, result.findings.symptom.expected) == ("[1, 2]", "[1, 2, 3]")
    assert result.boundaries == [("pandas", "1.2.1", "2.0.0", "broke")]


def test_output_is_looked_for_in_older_releases_when_no_version_is_stated():
    result = wrong_result({"1": "[0]", "1.2": "[1, 2]", "2": "[1, 2, 3]"}, ACTUAL, version=None)
    assert result.findings.verdict is Verdict.REPRODUCED
    assert result.changes[0] == ("1.2.1", "2.0.0", "[1, 2]", "[1, 2, 3]")


@pytest.mark.parametrize(
    ("error", "claims", "says_it_fails", "verdict"),
    [
        ("no such thing", (), True, Verdict.REPRODUCED),
        ("no such thing", (EXPECTED,), False, Verdict.REPRODUCED),
        ("no such thing", (), False, Verdict.DIFFERENT_FAILURE),
        ("no such thing", (ACTUAL,), True, Verdict.DIFFERENT_FAILURE),
        ("go() got an unexpected keyword argument 'x'", (EXPECTED,), False, Verdict.DIFFERENT_FAILURE),
    ],
)
def test_error_that_the_post_does_not_quote_counts_only_if_its_words_allow(error, claims, says_it_fails, verdict):
    failed = Observation(ending=Ending.FAILED, failures=(warning(error, "TypeError"),))
    result = investigate(lambda v: failed, SymptomKind.WRONG_RESULT, claims, says_it_fails=says_it_fails)
    assert result.findings.verdict is verdict


def test_random_output_gives_no_verdict_and_no_change():
    random = Random(0)
    result = wrong_result(lambda v: [random.random(), random.random()], ACTUAL)
    assert (result.findings.verdict, result.changes) == (Verdict.INCONCLUSIVE, [])
    assert "differs from run to run" in result.findings.reason


def test_time_in_an_output_is_ignored():
    runs, rows = count(1), since({"1": 7, "2.2": 8})
    result = wrong_result(lambda v: f"{rows(v)} rows in 0.{next(runs)} s", Claim("7 rows in 9.5 s", Role.ACTUAL, 3))
    assert [change[:2] for change in result.changes] == [("2.1.0", "2.2.0")]


def warning(message, kind="FutureWarning"):
    return Failure(kind, message, (Frame("script.py", 3, "<module>"),))


def warns(observations):
    reported = Failure("FutureWarning", "go is deprecated and will be removed")
    return investigate(since(observations), SymptomKind.WARNING, warning=reported)


WARNS = Observation(warned=(warning("go is deprecated and will be removed"),))


def test_what_the_post_quotes_of_a_warning_is_kept_apart_from_what_the_run_gave():
    full = "go is deprecated and will be removed in 3.0, so call walk"
    symptom = warns({"1": PASS, "2": Observation(warned=(warning(full),))}).findings.symptom
    assert (symptom.actual, symptom.shown) == (
        "FutureWarning: go is deprecated and will be removed",
        f"FutureWarning: {full}",
    )


def test_warning_has_the_release_that_began_it_and_the_one_that_stopped_it():
    result = warns({"1": PASS, "2": WARNS, "2.3": PASS})
    assert result.boundaries == [("pandas", "1.2.1", "2.0.0", "broke"), ("pandas", "2.3.0", "2.2.0", "fixed")]


@pytest.mark.parametrize(
    "later",
    [
        Observation(warned=(warning("go has been deprecated, and will be removed in 4", "Pandas4Warning"),)),
        Observation(ending=Ending.FAILED, failures=(warning("no go", "AttributeError"),)),
        Observation(ending=Ending.FAILED, failures=(Failure("ImportError", "broken"),)),
    ],
    ids=["reworded", "now an error", "never reached"],
)
def test_warning_that_only_seems_gone_is_not_fixed(later):
    assert warns({"1": PASS, "2": WARNS, "2.3": later}).boundaries == [("pandas", "1.2.1", "2.0.0", "broke")]


def slowdown(seconds, **options):
    return investigate(
        lambda v: session(v.program, taking={"import": 5.0, "go": seconds(v)}), SymptomKind.SLOWDOWN, **options
    )


def test_slowdown_is_bisected_and_timed_without_its_imports():
    result = slowdown(since({"1": 0.1, "2.0.1": 1.0, "2.3": 0.2}))
    assert result.boundaries == [("pandas", "2.0.0", "2.0.1", "broke"), ("pandas", "2.3.0", "2.2.0", "fixed")]
    timings = {timing.version: timing.seconds for timing in result.findings.timings}
    assert (timings["2.0.0"], timings["2.0.1"], timings["2.3.0"]) == (0.1, 1.0, 0.2)
    assert result.verified == [("pandas>=2.3.0",), ("pandas==2.0.0",)]


@pytest.mark.parametrize("start", range(12))
@pytest.mark.parametrize("length", [1, 2, 3, 5, 8, 1000])
def test_spell_of_load_gives_no_boundary(start, length):
    runs = count()
    result = slowdown(lambda v: 2.0 if start <= next(runs) < start + length else 0.2)
    assert (result.findings.verdict, result.boundaries) == (Verdict.INCONCLUSIVE, [])


def test_release_that_is_only_twice_as_slow_is_no_boundary():
    result = slowdown(since({"1": 0.4, "2": 1.0}))
    assert (result.findings.verdict, result.boundaries) == (Verdict.INCONCLUSIVE, [])
    assert result.findings.timings


def test_slowdown_in_small_steps_is_reproduced_without_naming_a_release():
    result = slowdown(since({"1": 0.1, "1.1": 0.2, "1.2": 0.4, "2": 0.8, "2.1": 1.6}))
    assert (result.findings.verdict, result.boundaries) == (Verdict.REPRODUCED, [])


def test_slow_release_is_looked_for_when_no_version_is_stated():
    result = slowdown(since({"1": 1.0, "2.2": 0.1}), version=None)
    assert result.boundaries == [("pandas", "2.2.0", "2.1.0", "fixed")]


def test_code_too_quick_to_time_is_repeated():
    once = since({"1": 0.00001, "2": 0.0002})
    script = "import pandas\npandas.go()\n"
    result = slowdown(lambda v: once(v) * (1000 if "range(1000)" in v.program.script else 1), script=script)
    assert result.boundaries == [("pandas", "1.2.1", "2.0.0", "broke")]
    assert "1000 times" in result.findings.repairs[0].summary


TESTS = "import pandas\ndef test_a():\n    assert pandas.go()\ndef test_b():\n    assert pandas.stop()\n"


def ran(skipped=(), **failures):
    failed = {name: Failure(kind, "assert 0", (Frame("script.py", 3, name),)) for name, kind in failures.items()}
    tests = tuple(RanTest(name, failed.get(name), name in skipped) for name in ("test_a", "test_b"))
    return Observation(ending=Ending.FAILED if failed else Ending.FINISHED, tests=tests, failures=(*failed.values(),))


def failing_tests(observations, **fields):
    return investigate(since(observations), SymptomKind.TEST_FAILURE, script=TESTS, **fields)


def test_reported_test_is_bisected_and_a_fix_must_break_no_other():
    observations = {"1": ran(), "2": ran(test_a="AssertionError"), "2.3": ran(test_b="TypeError")}
    result = failing_tests(observations, failed_tests=("test_a",), test_command=("pytest", "-q", "tests/test_go.py"))
    assert result.boundaries == [("pandas", "1.2.1", "2.0.0", "broke"), ("pandas", "2.3.0", "2.2.0", "fixed")]
    assert result.verified == [("pandas==1.2.1",)]
    assert (result.own_run.name, result.own_run.command) == ("test_go.py", ("pytest", "-q", "tests/test_go.py"))


def test_skipped_test_has_not_passed():
    assert failing_tests({"1": ran(skipped=["test_a"]), "2": ran(test_a="AssertionError")}).boundaries == []


def test_another_test_failing_does_not_reproduce_the_reported_one():
    result = failing_tests({"1": ran(test_b="AssertionError")}, failed_tests=("test_a",))
    assert result.findings.verdict is Verdict.NOT_REPRODUCED


def test_error_does_not_reproduce_a_hang():
    failed = Observation(ending=Ending.FAILED, failures=(warning("no", "ValueError"),))
    assert investigate(lambda v: failed, SymptomKind.HANG).findings.verdict is Verdict.DIFFERENT_FAILURE


def test_hang_gets_fixes_and_a_minimal_script():
    result = investigate(lambda v: HANG if v.pandas >= V("2") and "go" in v.program.script else PASS, SymptomKind.HANG)
    assert (result.findings.symptom.kind, result.verified) == (SymptomKind.HANG, [("pandas==1.2.1",)])
    assert result.findings.minimal_script == "import pandas\nprint(pandas.go())\n"
