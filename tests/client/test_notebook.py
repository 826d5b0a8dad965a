"""`%repro` in a real kernel."""

import re

import pytest
from jupyter_client.manager import run_kernel

FAILING = "print(isinstance(vars(gadget), collections.Mapping), times)"


@pytest.fixture
def cell(user):
    """Runs a cell, and returns what it printed and the text of any cell that it adds."""
    with run_kernel(cwd=user) as kernel:

        def run(code, answer=None):
            printed = []
            reply = kernel.execute_interactive(
                code,
                allow_stdin=answer is not None,
                stop_on_error=False,
                output_hook=lambda message: printed.append(message["content"].get("text", "")),
                stdin_hook=lambda _: kernel.input(answer),
                timeout=300,
            )
            return "".join(printed), [each["text"] for each in reply["content"].get("payload", ())]

        yield run


def test_from_a_failing_cell_to_a_patched_one(cell, server, user):
    (user / "sizes.py").write_text("ONE = 1\n")
    for code in (
        "import gadget, sizes, collections.abc",
        "import bystander",
        "times = 9",
        "%time times = sizes.ONE\n!echo hello",
    ):
        cell(code)
    cell("times += 1\nnothing.here\ntimes = 0")
    cell("unrelated = bystander")
    cell(FAILING)
    cell("%load_ext reprobot_client")

    assert "Nothing was sent" in cell(f"%repro --server {server.address}")[0]
    printed, added = cell(f"%repro --server {server.address}", answer="y")

    script = re.search(r"`notebook.py`:\n\n```python\n(.*?)\n```", printed, re.DOTALL)[1]
    code = [line for line in script.split("\n") if line and not line.startswith("#")]
    assert code == ["import gadget, sizes, collections.abc", "times = sizes.ONE", "times += 1", FAILING]
    assert f'File "notebook.py", line {len(script.splitlines())}, in <module>' in printed
    assert "bystander" not in printed
    assert added == [FAILING.replace(".Mapping", ".abc.Mapping")]
    assert cell(added[0])[0] == "True 2\n"


def test_markdown_has_the_last_error_even_one_that_did_not_compile(cell):
    cell("%load_ext reprobot_client")
    assert cell("%repro")[0] == "No cell has failed yet.\n"
    cell("import numpy as np\ndef widen(x):\n    return x @ x")
    cell("widen(np.ones((2, 3)))")
    assert "- `x` has shape (2, 3), dtype float64" in cell("%repro --markdown")[0]
    cell("def (")
    report = cell("%repro --markdown")[0]
    assert "SyntaxError" in report
    assert "widen" not in report
