import pytest

from app.domain.program import Program
from tests.commits.repositories import MODULE, WORKS
from tests.package_index import PYTHON
from workers.investigation.reduce.regression import written_as_a_test

WRONG = WORKS.replace("sum(numbers)", "max(numbers)")
WARNS = WORKS.replace(
    "    return", "    import warnings; warnings.warn('total (old) goes', FutureWarning, 2)\n    return"
)
SESSION = "```\n>>> import tally\n>>> tally.total([1, 2])\n2\n```\n\nThis is wrong."


@pytest.fixture
def fixed_after(create_repository, investigate):
    def run(module, text):
        repository = create_repository(module)
        repository.release("1.0")
        repository.commit("Mend it (#4)", {MODULE: WORKS})
        repository.release("1.1")
        return investigate(repository, f"On Python {PYTHON} with tally==1.0:\n\n{text}").findings

    return run


def test_a_wrong_result_becomes_an_assertion(fixed_after):
    test = fixed_after(WRONG, f"{SESSION}\n\nExpected output:\n\n```\n3\n```").regression_test
    assert test == "import tally\n\n\ndef test_regression():\n    assert repr(tally.total([1, 2])) == '3'\n"


def test_an_output_that_nobody_said_is_right_gets_its_commit_and_no_test(fixed_after):
    findings = fixed_after(WRONG, SESSION)
    assert (findings.changes[0].commit.pull, findings.regression_test) == (4, None)


def test_a_warning_becomes_an_error(fixed_after):
    text = "```python\nimport tally\ntally.total([1])\n```\n\nwarns:\n\n```\nFutureWarning: total (old) goes\n```"
    assert "warnings.filterwarnings('error', 'total \\\\(old\\\\) goes')" in fixed_after(WARNS, text).regression_test


def test_a_test_that_would_fail_on_the_good_side_too_is_not_shown(fixed_after):
    # In a function, `numbers` is no longer a global.
    script = "import tally\nnumbers = [1]\ntally.total(globals()['numbers'])\n"
    module = WORKS.replace("return sum(numbers)", "raise ValueError('cannot add up')")
    findings = fixed_after(module, f"```python\n{script}```\n\n```\nValueError: cannot add up\n```")
    assert findings.boundaries
    assert findings.regression_test is None


def test_a_librarys_own_test_runner_is_kept_from_pytest():
    test = written_as_a_test(Program("from numpy import *\nprint(sum([1]))\n"), {})
    assert test.startswith("from numpy import *\n\ntest = None")
