import pytest

from app import intake
from app.domain.advice import Advice
from app.triage.own_names import in_own_names
from tests.investigation.cases import post

SCRIPT = """import torch
class Net(torch.nn.Module):
    pass
net = Net().to("cpu")
sales, stock = 1, 2
frames = torch.rand(2)
net(frames)
"""


@pytest.mark.parametrize(
    ("advice", "expected"),
    [
        ("Call `model.eval()`.", "Call `net.eval()`."),
        ("Use `x.to(device)`.", "Use `<x>.to(<device>)`."),
        ("Use `frames.float()` or `{key: value for key, value in state.items()}`.", None),
        ("It wants `(batch, channels)`, `model.keras` and `path`.", None),
    ],
)
def test_advice_has_no_name_that_the_script_lacks(advice, expected):
    expected = expected or advice.replace("state.", "<state>.")
    reading = intake.read(post(SCRIPT, "RuntimeError: no"))
    assert in_own_names(Advice(hints=(advice,)), reading).hints == (expected,)


def test_advice_keeps_its_examples_where_there_is_no_script():
    advice = Advice(hints=("Call `model.eval()`.",))
    assert in_own_names(advice, intake.read("RuntimeError: no")) == advice
