"""The search logic, on tables of outcomes."""

import random
from contextlib import suppress
from datetime import date
from itertools import count

import pytest
from packaging.version import Version as V

from app.domain.findings import Verdict
from app.domain.run import Device, Outcome, Purpose
from app.settings import Settings
from tests.investigation.cases import MemoryJournal, case_of, investigate_in, no_advice, post
from tests.investigation.table_lab import HANG, PASS, TableLab, raises, releases
from workers.investigation.investigation import investigate as carry_out
from workers.investigation.running.journal import SliceOver
from workers.investigation.running.runner import Runner

LINE = "1.0.0 1.1.0 1.1.1 1.2.0 1.2.1 1.2.2 2.0.0 2.0.1 2.1.0 2.1.1 2.2.0 3.0.0"
FAIL = raises("ValueError", "bad frame")
ABSENT = raises("AttributeError", "module 'pandas' has no attribute 'go'")
WONT_LOAD = raises("ImportError", "binary mismatch", line=1, library="pandas")


def report(versions="Python 3.11, pandas 2.1.0", error="ValueError: bad frame"):
    return post("import pandas\npandas.go()", error, versions)


def investigate(lab, text=None, case=None, **settings):
    return investigate_in(lab, case_of(text or report(), **(case or {})), **settings)


def fails_if(condition, failure=FAIL):
    return lambda v: failure if condition(v) else PASS


def pandas_lab(outcome, versions=LINE, **options):
    return TableLab({"pandas": releases(versions, **options)}, outcome)


def with_numpy(outcome, **options):
    numpy = releases("1.20.0 1.25.0 1.26.0 2.0.0 2.0.1 2.1.0", start="2021-12-01", days=200)
    return TableLab({"pandas": releases(LINE, **options), "numpy": numpy}, outcome, {"pandas": ["numpy"]})


SCENARIOS = {
    "broke at a major release": (
        pandas_lab(fails_if(lambda v: v.pandas >= V("2"))),
        [("pandas", "1.2.2", "2.0.0", "broke")],
    ),
    "broke in a patch release": (
        pandas_lab(fails_if(lambda v: v.pandas >= V("1.2.1"))),
        [("pandas", "1.2.0", "1.2.1", "broke")],
    ),
    "fixed later": (
        pandas_lab(fails_if(lambda v: v.pandas < V("2.2"))),
        [("pandas", "2.2.0", "2.1.1", "fixed")],
    ),
    "broke and was fixed": (
        pandas_lab(fails_if(lambda v: V("2.0.1") <= v.pandas < V("2.1.1"))),
        [("pandas", "2.0.0", "2.0.1", "broke"), ("pandas", "2.1.1", "2.1.0", "fixed")],
    ),
    "the oldest and the newest also fail": (pandas_lab(lambda v: FAIL), []),
    "only the oldest passes": (
        pandas_lab(fails_if(lambda v: v.pandas > V("1.0.0"))),
        [("pandas", "1.0.0", "1.1.0", "broke")],
    ),
    "old releases lack the function, and that is no pass": (
        pandas_lab(lambda v: FAIL if v.pandas >= V("2") else ABSENT),
        [],
    ),
    "a short good stretch lies between two steps of the gallop": (
        pandas_lab(
            lambda v: FAIL if v.pandas >= V("1.4") else PASS if v.pandas >= V("1.3") else ABSENT,
            "1.0 1.1 1.2 1.3 1.4 1.5 1.6 1.7 1.8 2.1.0",
        ),
        [("pandas", "1.3", "1.4", "broke")],
    ),
    "one cause changes its exception": (
        pandas_lab(lambda v: FAIL if v.pandas >= V("2.0.1") else ABSENT if v.pandas >= V("2") else PASS),
        [("pandas", "1.2.2", "2.0.0", "broke")],
    ),
    "fixed, then removed from the newest": (
        pandas_lab(lambda v: ABSENT if v.pandas >= V("3") else PASS if v.pandas >= V("2.2") else FAIL),
        [("pandas", "2.2.0", "2.1.1", "fixed")],
    ),
    "version order is not date order": (
        pandas_lab(fails_if(lambda v: v.pandas >= V("2")), dates={"1.2.2": "2024-08-01"}),
        [("pandas", "1.2.2", "2.0.0", "broke")],
    ),
    "post-releases count and pre-releases do not": (
        pandas_lab(fails_if(lambda v: v.pandas >= V("2.0a0")), "1.2.0 1.2.0.post1 2.0.0rc1 2.0.0 2.1.0"),
        [("pandas", "1.2.0.post1", "2.0.0", "broke")],
    ),
    "a dependency that the script never imports": (
        with_numpy(fails_if(lambda v: v.numpy >= V("2"))),
        [("numpy", "1.26.0", "2.0.0", "broke")],
    ),
    "a dependency broke it and a newer importer copes": (
        with_numpy(fails_if(lambda v: v.numpy >= V("2") and v.pandas < V("2.2"))),
        [("numpy", "1.26.0", "2.0.0", "broke"), ("pandas", "2.2.0", "2.1.1", "fixed")],
    ),
    "old releases pass only for their old dependency": (
        with_numpy(fails_if(lambda v: v.numpy >= V("1.25"))),
        [("numpy", "1.20.0", "1.25.0", "broke")],
    ),
    "two dependencies have each broken it, in different ways": (
        TableLab(
            {"pandas": releases("2.1.0"), "left": releases("1 2", days=600), "right": releases("1 2 3", days=400)},
            lambda v: FAIL if v.right >= V("3") else WONT_LOAD if v.left >= V("2") else PASS,
            {"pandas": ["left", "right"]},
        ),
        [("right", "2", "3", "broke")],
    ),
    "the Python version": (
        pandas_lab(fails_if(lambda v: v.python >= V("3.10"))),
        [("python", "3.9", "3.10", "broke")],
    ),
    "old releases pass only for their old Python": (
        pandas_lab(fails_if(lambda v: v.python >= V("3.11")), python=dict.fromkeys(LINE.split()[:6], "<3.11")),
        [("python", "3.10", "3.11", "broke")],
    ),
    "the good side needs an older Python": (
        pandas_lab(fails_if(lambda v: v.pandas >= V("2")), python=dict.fromkeys(LINE.split()[:6], "<3.11")),
        [("pandas", "1.2.2", "2.0.0", "broke")],
    ),
}


@pytest.mark.parametrize(("lab", "expected"), SCENARIOS.values(), ids=SCENARIOS)
def test_boundaries(lab, expected):
    result = investigate(lab)
    assert result.findings.verdict is Verdict.REPRODUCED
    assert result.boundaries == expected
    assert all(boundary.exact for boundary in result.findings.boundaries)
    assert len(result.verified) == len(expected)
    assert ("every version tried" in result.notes) == (not expected)


@pytest.mark.parametrize(
    "lab",
    [
        pandas_lab(fails_if(lambda v: v.pandas >= V("2")), yanked=["2.0.0"]),
        pandas_lab(fails_if(lambda v: v.pandas >= V("2")), no_wheel=["2.0.0"]),
        pandas_lab(lambda v: WONT_LOAD if v.pandas == V("2") else FAIL if v.pandas > V("2") else PASS),
    ],
    ids=["yanked", "no wheel", "does not load"],
)
def test_release_that_cannot_be_tested_is_skipped_and_listed(lab):
    [boundary] = investigate(lab).findings.boundaries
    assert (boundary.good, boundary.bad, boundary.skipped, boundary.exact) == ("1.2.2", "2.0.1", ("2.0.0",), False)


def test_python_that_is_not_installed_makes_the_boundary_inexact():
    lab = TableLab({"pandas": releases(LINE)}, fails_if(lambda v: v.python > V("3.9")), pythons=("3.9", "3.11"))
    [boundary] = investigate(lab).findings.boundaries
    assert (boundary.good, boundary.bad, boundary.skipped, boundary.exact) == ("3.9", "3.11", ("3.10",), False)


def test_nothing_builds():
    result = investigate(pandas_lab(lambda v: FAIL, no_wheel=LINE.split()))
    assert result.findings.verdict is Verdict.INCONCLUSIVE
    assert "No environment could be built" in result.findings.reason


def test_no_other_release_builds_so_nothing_is_said_of_the_script():
    others = [version for version in LINE.split() if version != "2.1.0"]
    lab = TableLab({"pandas": releases(LINE, no_wheel=others)}, lambda v: FAIL, pythons=("3.11",))
    assert investigate(lab).notes == "No other version could be tested."


@pytest.mark.parametrize("passes_on", [{1}, {2}, {4, 7, 9, 10, 11, 12, 13, 14, 15}], ids=["second", "third", "later"])
def test_flaky_script_gets_a_rate_and_no_boundary(passes_on):
    runs = count()
    result = investigate(pandas_lab(lambda v: PASS if next(runs) in passes_on else FAIL))
    assert result.findings.verdict is Verdict.INCONCLUSIVE
    assert " of 10 runs" in result.findings.reason
    assert not result.boundaries
    assert not result.verified


def test_script_that_passes_half_of_the_time_by_hidden_chance_seldom_gets_a_boundary():
    def gets_a_boundary(seed):
        chance, runs = random.Random(seed), count()
        return bool(
            investigate(pandas_lab(lambda v: PASS if next(runs) and chance.random() < 0.5 else FAIL)).boundaries
        )

    assert sum(map(gets_a_boundary, range(60))) <= 3


def test_upgrade_comes_before_downgrade():
    result = investigate(pandas_lab(fails_if(lambda v: V("2.0.1") <= v.pandas < V("2.1.1"))))
    assert [fix.summary for fix in result.findings.fixes] == ["Upgrade to pandas 2.1.1", "Go back to pandas 2.0.0"]


def test_downgrade_lists_the_dependency_that_has_to_go_back_too():
    def outcome(v):
        return FAIL if v.pandas >= V("2") else WONT_LOAD if v.numpy >= V("2") else PASS

    assert investigate(with_numpy(outcome)).verified == [("pandas==1.2.2", "numpy<2")]


def test_downgrade_names_the_python_that_has_its_wheel():
    [fix] = investigate(SCENARIOS["the good side needs an older Python"][0]).findings.fixes
    assert (fix.requirements, fix.python, fix.verified) == (("pandas==1.2.2",), "3.10", True)


def test_culprit_among_many_dependencies_is_found_by_date():
    names = [f"dep{number:02}" for number in range(30)]
    index = {name: releases("1.0 2.0", "2022-01-01", days=400 + 20 * place) for place, name in enumerate(names)}
    lab = TableLab({**index, "pandas": releases(LINE)}, fails_if(lambda v: v.dep23 >= V("2")), {"pandas": names})
    result = investigate(lab)
    assert result.boundaries == [("dep23", "1.0", "2.0", "broke")]
    assert len(lab.executed) < 30


def test_new_python_that_breaks_a_library_also_gets_the_librarys_upgrade():
    removed = raises("AttributeError", "module 'inspect' has no attribute 'getargspec'", library="pandas")
    lab = pandas_lab(fails_if(lambda v: v.python >= V("3.11") and v.pandas < V("2.2"), removed))
    result = investigate(lab, report(error=removed.failures[0].headline))
    assert result.boundaries == [("python", "3.10", "3.11", "broke"), ("pandas", "2.2.0", "2.1.1", "fixed")]
    assert result.findings.fixes[0].summary == "Upgrade to pandas 2.2.0"


def test_development_build_is_looked_for_in_the_release_that_followed():
    lab = pandas_lab(fails_if(lambda v: v.pandas >= V("2.1")))
    result = investigate(lab, report("pandas 2.1.0.dev0+412"), case={"reported_at": date(2022, 8, 10)})
    assert result.boundaries == [("pandas", "2.0.1", "2.1.0", "broke")]


def test_two_dependencies_that_only_work_in_step_give_a_fix_and_no_boundary():
    index = {"pandas": releases("2.1.0"), "left": releases("1 2", days=600), "right": releases("1 2", days=600)}

    def outcome(v):
        return WONT_LOAD if v.left != v.right else FAIL if v.left == V("2") else PASS

    result = investigate(TableLab(index, outcome, {"pandas": ["left", "right"]}))
    assert (result.boundaries, result.verified) == ([], [("left==1", "right==1")])


def test_spent_budget_gives_the_range_reached():
    many = " ".join(f"2.0.{patch}" for patch in range(200))
    lab = pandas_lab(fails_if(lambda v: v.pandas > V("2.0.77")), f"1.0.0 {many} 2.1.0", days=1)
    result = investigate(lab, budget_runs=12)
    [boundary] = result.findings.boundaries
    assert not boundary.exact
    assert V(boundary.good) <= V("2.0.77") < V(boundary.bad)
    assert "budget for runs" in result.notes
    assert len(lab.executed) <= 12
    assert result.verified == [(f"pandas=={boundary.good}",)]


@pytest.mark.parametrize(
    ("budget", "name"),
    [({"budget_download": 3000}, "download size"), ({"budget_disk": 1200}, "disk"), ({"budget_seconds": 0.4}, "time")],
)
def test_each_budget_stops_the_search_and_nothing_is_blamed_on_the_script(budget, name):
    lab = pandas_lab(lambda v: FAIL)
    result = investigate(lab, **budget)
    assert f"budget for {name}" in result.notes + result.findings.reason
    assert "every version" not in result.notes


def test_large_package_that_fails_everywhere_is_sampled_sparingly():
    lab = pandas_lab(lambda v: FAIL, size=900 * 2**20)
    investigate(lab)
    assert len({lock for _, lock in lab.executed}) <= 4


def test_large_package_stays_put_while_another_is_varied():
    index = {"pandas": releases(LINE), "torch": releases("1.0 2.0", days=600, size=900 * 2**20)}
    lab = TableLab(index, lambda v: FAIL if v.pandas >= V("2") else WONT_LOAD, {"pandas": ["torch"]})
    runs = investigate(lab).journal.runs()
    assert {run.lock.packages["torch"] for run in runs} == {"2.0"}


def test_hang_gets_a_boundary():
    result = investigate(pandas_lab(fails_if(lambda v: v.pandas >= V("2"), HANG)), report(error=""))
    assert result.findings.verdict is Verdict.REPRODUCED
    assert result.boundaries == [("pandas", "1.2.2", "2.0.0", "broke")]


def test_script_that_is_slow_everywhere_is_inconclusive():
    result = investigate(pandas_lab(lambda v: HANG), report(error=""))
    assert (result.findings.verdict, result.boundaries) == (Verdict.INCONCLUSIVE, [])


def test_unstated_version_is_searched_for():
    result = investigate(pandas_lab(fails_if(lambda v: v.pandas < V("2.2"))), report("Python 3.11"))
    assert result.findings.verdict is Verdict.REPRODUCED
    assert "names no release of pandas" in result.notes
    assert result.boundaries == [("pandas", "2.2.0", "2.1.1", "fixed")]


def test_stated_version_that_passes_is_not_second_guessed():
    lab = pandas_lab(fails_if(lambda v: v.pandas < V("2")))
    assert investigate(lab).findings.verdict is Verdict.NOT_REPRODUCED
    assert len(lab.executed) == 1


def test_date_of_the_newest_pin_is_tried_when_todays_dependencies_hide_the_failure():
    result = investigate(with_numpy(lambda v: WONT_LOAD if v.numpy >= V("2") else FAIL))
    assert result.findings.verdict is Verdict.REPRODUCED
    assert result.own_run.lock.packages == {"numpy": "1.25.0", "pandas": "2.1.0"}


@pytest.mark.parametrize(
    ("versions", "python", "pandas", "note"),
    [
        ("Python 3.11, pandas 1.2", "3.10", "1.2.2", "pandas 1.2.2 has no wheel for Python 3.11; ran on 3.10."),
        ("Python 3.11, pandas 9.9.9", "3.11", "3.0.0", "pandas `9.9.9` does not exist on the package index"),
        ("Python 3.6, pandas 2.1.0", "3.9", "2.1.0", "Python 3.6 is not available here; ran on 3.9."),
        ("Python 3.11, pandas 2.0.1", "3.11", "2.0.0", "pandas 2.0.1 has no wheel for Python 3.11; ran on 2.0.0."),
    ],
)
def test_departures_from_the_stated_versions_are_listed(versions, python, pandas, note):
    lab = pandas_lab(lambda v: FAIL, python={"1.2.2": "<3.11"}, no_wheel=["2.0.1"])
    result = investigate(lab, report(versions))
    assert (result.own_run.lock.python, result.own_run.lock.packages["pandas"]) == (python, pandas)
    assert note in result.notes


def test_torch_comes_with_the_stated_numpy():
    lab = TableLab({"torch": releases("2.5.1"), "numpy": releases("1.26.4 2.0.0")}, lambda v: PASS)
    result = investigate(lab, post("import torch\ntorch.ones(1).numpy()", "KeyError: 1", "numpy==1.26.4"))
    assert result.own_run.lock.packages == {"numpy": "1.26.4", "torch": "2.5.1"}


def test_requested_matrix_is_run_whole():
    matrix = {"python": ("3.10", "3.8"), "pandas": ("1.2.2", "2.1.0"), "nonesuch": ("1",)}
    lab = pandas_lab(fails_if(lambda v: v.pandas >= V("2")), python=dict.fromkeys(LINE.split(), ">=3.9"))
    result = investigate(lab, case={"matrix": matrix})
    cells = [run for run in result.journal.runs() if run.purpose is Purpose.REQUESTED]
    assert [(run.lock.python, run.lock.packages["pandas"], run.outcome) for run in cells] == [
        ("3.10", "1.2.2", Outcome.PASSED),
        ("3.10", "2.1.0", Outcome.SAME_FAILURE),
        ("3.8", "1.2.2", Outcome.UNBUILDABLE),
        ("3.8", "2.1.0", Outcome.UNBUILDABLE),
    ]
    assert "`nonesuch` is not on the package index" in result.notes


@pytest.mark.parametrize("error", ["ValueError: bad frame", ""], ids=["with an error", "script only"])
def test_investigation_in_slices_ends_the_same_and_repeats_no_run(error):
    def lab():
        return with_numpy(fails_if(lambda v: v.numpy >= V("2") and v.pandas < V("2.2")))

    whole_lab, sliced_lab, journal, findings = lab(), lab(), MemoryJournal(), None
    whole = investigate(whole_lab, report(error=error))
    while not findings:
        with suppress(SliceOver):
            runner = Runner(sliced_lab, journal, Settings(), slice_seconds=0)
            findings = carry_out(runner, case_of(report(error=error)), no_advice)
    assert findings == whole.findings
    assert sliced_lab.executed == whole_lab.executed
    shown = [len(each.boundaries) for each in journal.published]
    assert shown == sorted(shown)


def test_verdict_is_published_before_the_search_and_fixes_before_the_minimal_script():
    published = investigate(pandas_lab(fails_if(lambda v: v.pandas >= V("2")))).journal.published
    stages = [
        (bool(each.verdict), bool(each.boundaries), bool(each.fixes), bool(each.minimal_script)) for each in published
    ]
    assert list(dict.fromkeys(map(sum, stages))) == [1, 2, 3, 4]
    assert stages[0] == (True, False, False, False)


def test_search_does_not_fill_in_releases_for_which_the_script_was_not_written():
    versions = " ".join(f"1.{minor}.0" for minor in range(21))
    lab = pandas_lab(lambda v: FAIL if v.pandas >= V("1.17") else WONT_LOAD, versions)
    result = investigate(lab, report("Python 3.11, pandas 1.20.0"))
    tried = {V(run.lock.packages["pandas"]).minor for run in result.journal.runs()}
    assert sorted(tried) == [0, 11, 13, 15, 17, 18, 19, 20]


def test_failure_that_is_not_about_the_gpu_is_searched_on_the_cpu_and_its_fix_verified_on_the_device():
    script = "import torch, pandas\npandas.go(torch.ones(1).to('cuda' if torch.cuda.is_available() else 'cpu'))"
    lab = TableLab({"pandas": releases(LINE), "torch": releases("2.5.1")}, fails_if(lambda v: v.pandas < V("2.2")))
    result = investigate(lab, post(script, "ValueError: bad frame", "Python 3.11, pandas 2.1.0"))
    assert "not related to the GPU" in result.findings.reason
    assert {run.device for run in result.journal.runs() if run.purpose in (Purpose.MATRIX, Purpose.BISECT)} == {
        Device.CPU
    }
    assert result.findings.fixes[0].verified_on.device is result.findings.device is Device.SIMULATED_CUDA


@pytest.mark.parametrize(
    ("lab", "blame"),
    [
        (pandas_lab(fails_if(lambda v: v.pandas < V("2.2"))), "library"),
        (with_numpy(fails_if(lambda v: v.numpy >= V("2"))), "environment"),
        (pandas_lab(lambda v: FAIL), None),
    ],
)
def test_blame_follows_the_boundary(lab, blame):
    assert investigate(lab).findings.blame == blame


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("ImportError", "'numexpr' is not installed or an unsupported version."),
        ("ImportError", "This engine requires numexpr. Use another."),
        ("ValueError", "Cannot use that engine. Please install numexpr first."),
        ("RuntimeError", "numexpr package is not installed"),
        ("ValueError", "unknown engine numexpr; choose from ['python']"),
        ("NameError", "name 'numexpr' is not defined"),
    ],
)
def test_optional_package_that_a_library_asks_for_is_installed(kind, message):
    def outcome(v):
        return FAIL if hasattr(v, "numexpr") else raises(kind, message, library="pandas")

    result = investigate(TableLab({"pandas": releases(LINE), "numexpr": releases("2.8.0")}, outcome))
    assert result.findings.verdict is Verdict.REPRODUCED
    assert "Installed `numexpr` as well" in result.notes


def test_upgrade_is_a_pin_where_the_newest_release_fails_again():
    lab = pandas_lab(lambda v: FAIL if v.pandas < V("2.2") else WONT_LOAD if v.pandas >= V("3") else PASS)
    assert investigate(lab).verified == [("pandas==2.2.0",)]


def test_spent_budget_is_named_with_what_it_refused():
    [shortfall] = investigate(pandas_lab(fails_if(lambda v: v.pandas >= V("2"))), budget_runs=4).findings.shortfalls
    assert (shortfall.budget, bool(shortfall.left)) == ("runs", True)
