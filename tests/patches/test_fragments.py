"""Fragments of torch scripts, from the post to a patch. Scripts really run, in this virtual environment."""

import pytest

from app.domain.findings import Verdict
from tests.investigation.cases import case_of, investigate_in, post
from tests.investigation.table_lab import TableLab, releases
from tests.patches.labs import LOCK

INDEX = {"torch": releases("2.13.0"), "numpy": releases("2.2.6")}
CONVOLUTIONS = """class Net(nn.Module):
    def __init__(self, num_classes):
        super().__init__()
        self.conv = nn.Conv2d(3, 4, 3)
        self.fc = nn.Linear(4 * 16 * 16, num_classes)

    def forward(self, x):
        return self.fc(self.conv(x).flatten(1))
"""
MISMATCH = "RuntimeError: mat1 and mat2 shapes cannot be multiplied (12x784 and 1024x5)"
LOOP = "for x, y in loader:\n    loss = F.cross_entropy(model(x), y)\n    loss.backward()"


@pytest.fixture(scope="module")
def findings_for(own_lab, shipped_matcher):
    def investigate(prose, script, error):
        lab = TableLab(INDEX, lambda run: own_lab.execute(run.program, LOCK, 60, forked=True))
        case = case_of(f"{prose}\n\n{post(script, error, 'torch 2.13.0')}")
        return investigate_in(lab, case, shipped_matcher.advise, budget_runs=9).findings

    return investigate


@pytest.mark.parametrize(
    ("prose", "script", "error", "added"),
    [
        ("My images are 3x16x16, with five classes.", CONVOLUTIONS, MISMATCH, "nn.Linear(4 * 14 * 14, num_classes)"),
        ("The photos have sides of 16 pixels, and 5 labels.", CONVOLUTIONS, MISMATCH, "4 * 14 * 14"),
        (
            "print(x.shape, x.dtype, y.shape) gives torch.Size([8, 3]) torch.float64 torch.Size([8])",
            LOOP,
            "RuntimeError: mat1 and mat2 must have the same dtype, but got Double and Float",
            "model(x.float())",
        ),
        (
            "There are 15 features.",
            LOOP,
            "RuntimeError: 0D or 1D target tensor expected, multi-target not supported",
            "y.squeeze(1)",
        ),
    ],
    ids=["one sample's shape", "sizes in words", "printed shapes", "no shape at all"],
)
def test_fragment_is_completed_and_patched_in_its_own_lines(findings_for, prose, script, error, added):
    findings = findings_for(prose, script, error)
    changed = [line for line in findings.fixes[0].diff.split("\n")[2:] if line.startswith("+")]
    assert (findings.verdict, len(changed)) == (Verdict.REPRODUCED, 1)
    assert added in changed[0]


def test_guess_that_gives_other_numbers_reproduces_nothing(findings_for):
    findings = findings_for("My images are 3x16x16.", CONVOLUTIONS, MISMATCH.replace("784", "785"))
    assert (findings.verdict, findings.fixes) == (Verdict.NEEDS_INFO, None)


def test_samples_that_do_not_stack_are_made_from_the_error(findings_for):
    error = "RuntimeError: stack expects each tensor to be equal size, but got [9, 3] at entry 0 and [7, 3] at entry 1"
    findings = findings_for("It fails at once.", LOOP, error)
    assert findings.verdict is Verdict.REPRODUCED
    assert not any(fix.verified for fix in findings.fixes)
