"""A guess saves runs when it is right, and changes no boundary when it is wrong."""

from dataclasses import replace

import pytest
from packaging.version import Version as V

from app.domain.advice import Advice, Match
from app.domain.findings import Boundary, Change
from app.domain.run import Purpose
from tests.investigation.cases import case_of, investigate_in, post
from tests.investigation.table_lab import PASS, TableLab, raises, releases
from workers.investigation.bisect.guesses import guesses_in

VERSIONS = [f"{major}.{minor}.{patch}" for major in (1, 2) for minor in range(8) for patch in range(3)]
BROKE = [("pandas", "1.3.1", "1.3.2", "broke")]
MESSAGE = raises("ValueError", "The frame has no rows to sum", library="pandas")
NAME = raises("AttributeError", "module 'pandas' has no attribute 'go'")
KEYWORD = raises("TypeError", "go() got an unexpected keyword argument 'squeeze'")


def investigate(failure=MESSAGE, words="", source=None, script="import pandas\npandas.go()", **options):
    lab = TableLab({"pandas": releases(" ".join(VERSIONS))}, lambda v: failure if v.pandas >= V("1.3.2") else PASS)
    lab.sources = {("pandas", version): source(V(version)) for version in VERSIONS} if source else {}
    text = post(script, failure.failures[0].headline, f"Python 3.11, pandas 2.5.0. {words}")
    return investigate_in(lab, case_of(text), **options)


def older_releases_run(result):
    versions = {run.lock.packages["pandas"] for run in result.journal.runs()}
    return {version for version in versions if V(version) < V("2.5")}


def known(affected):
    return lambda *_: Advice(matches=(Match("known", "", "", 1.0, package="pandas", affected=affected),))


def guesses(first_bad, last_good):
    def with_name(version):
        return {"pandas/__init__.py": "# go is gone" if version >= V(first_bad) else "from .a import go"}

    def with_message(version):
        return {"pandas/a.py": 'raise ValueError(f"The frame has no {what}")' if version >= V(first_bad) else ""}

    def with_keyword(version):
        return {"pandas/io/a.py": f"def go(\n    rows=(), {'squeeze=0' * (version < V(first_bad))}\n):\n    squeeze"}

    return {
        "known issue": {"advise": known(f">={first_bad}")},
        "duplicate": {"precedents": (Boundary("pandas", last_good, first_bad, Change.BROKE, exact=True),)},
        "name in the source": {"failure": NAME, "source": with_name},
        "message in the source": {"source": with_message},
        "keyword in the source": {"failure": KEYWORD, "source": with_keyword},
        "release in the message": {"failure": raises("ValueError", f"`go` was removed in pandas {first_bad}.")},
    }


@pytest.mark.parametrize("kind", guesses("1", "1"))
def test_right_guess_is_confirmed_on_two_releases(kind):
    result = investigate(**guesses("1.3.2", "1.3.1")[kind])
    assert result.boundaries == BROKE
    assert older_releases_run(result) == {"1.3.1", "1.3.2"}


@pytest.mark.parametrize("wrong", [("1.1.0", "1.0.2"), ("2.2.0", "2.1.2"), ("2.7.0", "2.6.2")])
@pytest.mark.parametrize("kind", guesses("1", "1"))
def test_wrong_guess_is_never_reported(kind, wrong):
    result = investigate(**guesses(*wrong)[kind])
    assert result.boundaries == BROKE
    assert all(boundary.exact for each in result.journal.published for boundary in each.boundaries)


@pytest.mark.parametrize("words", ["It worked on 1.3.0.", "This came after upgrading from 1.3.0."])
def test_release_on_which_it_worked_is_tried_first(words):
    result = investigate(words=words)
    assert result.boundaries == BROKE
    assert min(older_releases_run(result), key=V) == "1.3.0"


def test_boundary_is_published_before_any_fix_is_tried():
    first = next(each for each in investigate(advise=known(">=1.3.2")).journal.published if each.boundaries)
    assert (first.fixes, first.notes) == (None, ())


@pytest.mark.parametrize(("line", "rerun"), [("", set()), ("import random\n", {"1.3.1", "1.3.2"})])
def test_sides_of_a_right_guess_are_run_again_only_where_the_script_has_chance(line, rerun):
    slow = replace(MESSAGE, seconds=1)
    result = investigate(slow, script=f"{line}import pandas\npandas.go()", advise=known(">=1.3.2"))
    assert result.boundaries == BROKE
    repeated = {run.lock.packages["pandas"] for run in result.journal.runs() if run.purpose is Purpose.REPEAT}
    assert repeated == {"2.5.0", *rerun}


def test_release_is_not_blamed_for_a_dependency_that_moved_at_the_guessed_place():
    def outcome(v):
        return MESSAGE if v.numpy >= V("1.3.2") else PASS

    index = {name: releases(" ".join(VERSIONS), size=10**7) for name in ("pandas", "numpy")}
    text = post("import pandas\npandas.go()", MESSAGE.failures[0].headline, "Python 3.11, pandas 2.5.0.")
    result = investigate_in(
        TableLab(index, outcome, needs={"pandas": ["numpy"]}), case_of(text), advise=known(">=1.3.2")
    )
    assert result.boundaries == [("numpy", "1.3.1", "1.3.2", "broke")]


@pytest.mark.parametrize(
    ("message", "bad"),
    [
        ("`np.float_` was removed in the NumPy 2.0 release.", [">=2.0"]),
        ("RefResolver is deprecated as of v4.18.0, in favor of referencing", [">=4.18.0"]),
        ("'base' was deprecated in version 1.2 and will be removed in 1.4.", [">=1.4", ">=1.2"]),
        ("Using the ABCs from 'collections' is deprecated since Python 3.3", []),
        ("Expected a value in 0.5 steps", []),
    ],
)
def test_message_that_names_a_release_is_a_guess(message, bad):
    assert [str(guess.bad) for guess in guesses_in(message, "any")] == bad


def test_release_that_only_lifts_a_cap_is_not_blamed_at_a_guessed_place():
    class Capped(TableLab):
        def resolve(self, request):
            lock = super().resolve(request)
            is_capped = V(lock.packages["pandas"]) < V("1.3.2")
            numpy = "1.0" if is_capped else lock.packages["numpy"]
            return replace(lock, pins=(("numpy", numpy), ("pandas", lock.packages["pandas"])))

    index = {"pandas": releases(" ".join(VERSIONS)), "numpy": releases("1.0 2.0", dates={"2.0": "2025-05-30"})}
    lab = Capped(index, lambda v: MESSAGE if v.numpy >= V("2") else PASS, needs={"pandas": ["numpy"]})
    text = post("import pandas\npandas.go()", MESSAGE.failures[0].headline, "Python 3.11, pandas 2.5.0, numpy 2.0.")
    assert investigate_in(lab, case_of(text), advise=known(">=1.3.2")).boundaries == [("numpy", "1.0", "2.0", "broke")]
