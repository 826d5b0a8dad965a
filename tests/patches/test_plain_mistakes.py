"""When the search of releases is cut short, and who is blamed. Releases are a table, and scripts really run."""

from dataclasses import replace

import pytest

from app.domain.findings import Blame, Verdict
from app.domain.run import Purpose
from tests.investigation.cases import case_of, investigate_in, post
from tests.investigation.table_lab import PASS, TableLab, releases
from tests.patches.labs import LOCK

INDEX = {"numpy": releases("1.20.0 1.21.0 1.22.0 1.23.0 1.24.0 1.25.0", days=200)}
SCRIPT = "import numpy as np\nrows = np.arange(4)\nprint(rows[len(rows) / 2])"
ERROR = "IndexError: only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) and integer or boolean arrays are valid indices"  # noqa: E501


@pytest.fixture(scope="module")
def investigated(own_lab, shipped_matcher):
    seen = {}

    def investigate(text, passes=lambda version: False, **fields):
        def outcome(run):
            key = replace(run.program, origins=())
            if key not in seen:
                seen[key] = own_lab.execute(run.program, LOCK, 60, forked=True)
            return PASS if passes(run.numpy) else seen[key]

        return investigate_in(TableLab(INDEX, outcome), case_of(text, **fields), shipped_matcher.advise)

    return investigate


def releases_run(result):
    return sorted({run.lock.packages["numpy"] for run in result.journal.runs()})


def test_plain_mistake_is_run_on_the_newest_release_alone_and_patched(investigated):
    result = investigated(post(SCRIPT, ERROR, "numpy 1.23.0"))
    [fix] = result.findings.fixes
    assert releases_run(result) == ["1.23.0", "1.25.0"]
    assert (result.findings.blame, fix.known_issue) == (Blame.SCRIPT, "numpy-index-not-integer")
    assert "+print(rows[len(rows) // 2])" in fix.diff
    assert result.journal.stored[fix.verified_on.run].purpose is Purpose.VERIFY
    assert "The newest release, numpy 1.25.0, fails too." in result.notes
    assert [each.code for each in result.findings.evidence.values] == ["rows", "len(rows) / 2"]


def test_script_is_left_alone_where_a_release_fixes_the_failure(investigated):
    result = investigated(post(SCRIPT, ERROR, "numpy 1.23.0"), lambda version: version.minor >= 24)
    assert result.findings.blame is Blame.LIBRARY
    assert [(fix.requirements, fix.diff) for fix in result.findings.fixes if fix.verified] == [
        (("numpy>=1.24.0",), None)
    ]


def test_post_that_tells_of_an_upgrade_gets_the_whole_search(investigated):
    text = "This began after upgrading.\n\n" + post(SCRIPT, ERROR, "numpy 1.23.0")
    result = investigated(text, lambda version: version.minor <= 21)
    assert (result.boundaries, result.findings.blame) == ([("numpy", "1.21.0", "1.22.0", "broke")], Blame.LIBRARY)
    assert any(fix.verified and fix.diff for fix in result.findings.fixes)


def test_own_assert_is_reported_and_stays(investigated):
    script = "import numpy as np\nrows = np.arange(4.0)\nassert rows.dtype == int, 'rows must be whole'"
    result = investigated(post(script, "AssertionError: rows must be whole", "numpy 1.25.0"))
    assert (result.findings.verdict, result.findings.fixes, result.findings.blame) == (Verdict.REPRODUCED, (), None)
    assert "the script's own `assert` on line 3" in result.notes


def test_patch_for_a_fragment_is_in_the_reporters_own_lines(investigated):
    script = "table = np.ones((3, 2))\nprint(table * weights)"
    error = "ValueError: operands could not be broadcast together with shapes (3,2) (3,)"
    [fix] = investigated("weights has shape (3,).\n\n" + post(script, error, "numpy 1.25.0")).findings.fixes
    assert fix.diff.endswith(
        "@@\n table = np.ones((3, 2))\n-print(table * weights)\n+print(table * weights[:, None])\n"
    )
    assert fix.summary.endswith("(line 2)")
