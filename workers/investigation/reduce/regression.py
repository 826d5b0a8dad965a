"""Makes a test for pytest from the minimal script, and keeps it only if runs tell the two sides apart by it."""

import ast
import re
from collections.abc import Mapping
from dataclasses import replace

from app.domain.program import Program, Start
from app.domain.run import Purpose, Run
from app.source.parsing import parse
from workers.investigation.baseline import Baseline
from workers.investigation.running.runner import Runner
from workers.investigation.running.trials import Trial
from workers.investigation.symptoms.prints import Prints
from workers.investigation.symptoms.raises import Raises
from workers.investigation.symptoms.symptom import Presence, ended_well, origins_of
from workers.investigation.symptoms.warns import Warns

TEST_NAME = "test_regression"

_MAX_OUTPUT = 2000


def regression_test(runner: Runner, baseline: Baseline, minimal: Program, good: Run, bad: Run) -> str | None:
    """The test needs nothing of pytest, so it is called as a function, in the two locks as they are."""
    symptom = baseline.symptom
    if minimal.files or minimal.start is Start.TESTS or not isinstance(symptom, Raises | Prints | Warns):
        return None
    about = origins_of(bad, symptom.lines(bad)) if isinstance(symptom, Prints) else ()
    outputs = {origin: step.output for step in good.steps if (origin := good.program.origin_of(step.line)) in about}
    warning = symptom.warning_in(bad) if isinstance(symptom, Warns) else None
    if not (test := written_as_a_test(minimal, outputs, warning.message if warning else None)):
        return None
    experiment = replace(baseline.experiment, program=Program(f"{test}\n\n{TEST_NAME}()\n"))
    failing, passing = runner.run_all([Trial(experiment, side.lock, Purpose.CONFIRM) for side in (bad, good)])
    raised = failing.failures[0].type if failing.failures else None
    if isinstance(symptom, Raises):
        fails_for_it = Raises(symptom.failure_in(bad)).judge(failing) is Presence.PRESENT
    else:
        fails_for_it = raised == (warning.type if warning else "AssertionError")
    return test if fails_for_it and ended_well(passing) else None


def written_as_a_test(program: Program, outputs: Mapping[int, str], warning: str | None = None) -> str | None:
    """`outputs` are what statements should show, by their origins. A `warning` with that message is an error."""
    if not (tree := parse(program.script)):
        return None
    imports: list[ast.stmt] = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    others = (node for node in tree.body if node not in imports)
    body = [new for node in others for new in _checking(node, outputs.get(program.origin_of(node.lineno)))]
    # An import that fails is the symptom itself, and belongs in the test.
    imports, body = (imports, body) if body else ([], imports)
    if warning:
        start = re.escape(warning.strip().partition("\n")[0][:60]).replace("\\ ", " ")
        [block] = ast.parse(f"with warnings.catch_warnings(): warnings.filterwarnings('error', {start!r})").body
        block.body += body  # type: ignore[attr-defined]
        imports, body = [*ast.parse("import warnings").body, *imports], [block]
    [function] = ast.parse(f"def {TEST_NAME}(): pass").body
    function.body = body  # type: ignore[attr-defined]
    head = "".join(f"{line}\n" for line in dict.fromkeys(map(ast.unparse, imports)))
    if " import *" in head and not re.search(r"\btest\b", program.script):
        head += "\ntest = None  # `import *` may bring the library's own test runner, which pytest would call.\n"
    return f"{head}\n\n{ast.unparse(function)}\n".lstrip() if body else None


def _checking(node: ast.stmt, output: str | None) -> list[ast.stmt]:
    match node:
        case ast.If(ast.Compare(ast.Name("__name__")), body, []):
            return body
        case _ if not output or len(output) > _MAX_OUTPUT:
            return [node]
        case ast.Expr(ast.Call(ast.Name("print"), [value], [])):
            shown = f"str({ast.unparse(value)})"
        case ast.Expr(ast.Call(ast.Name("print"), values, [])):
            shown = f"' '.join(map(str, [{', '.join(map(ast.unparse, values))}]))"
        case ast.Expr(value):
            shown = f"repr({ast.unparse(value)})"
        case _:
            return [node]
    text = output.removesuffix("\n")
    return ast.parse(f"assert {shown} == {text!r}").body
