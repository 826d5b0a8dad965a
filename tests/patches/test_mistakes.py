"""Traced runs and patches, in the real sandbox."""

import os

import pytest

from app.domain.evidence import Mismatch, SeenLayer
from app.domain.program import Program, Start
from app.domain.run import Device
from app.replies import evidence
from tests.patches.cases import mistakes
from tests.patches.labs import LOCK, mender_of

TORCH = "import torch\nimport torch.nn as nn\n"


@pytest.mark.parametrize("mistake", list(mistakes()), ids=lambda each: each.name)
def test_mistake_gets_its_patch(mistake, own_lab, shipped_matcher):
    patches = mender_of(mistake.script, own_lab, shipped_matcher).patches
    patched = mistake.in_order(patches[0].script) if patches else mistake.script
    if os.environ.get("UPDATE_PATCHES"):
        mistake.update(patched)
    assert patched == mistake.patched


def test_evidence_names_the_layer_its_line_and_the_shapes_before_it(own_lab, shipped_matcher):
    script = f"""{TORCH}class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(3, 16, 5), nn.MaxPool2d(3))
        self.fc1 = nn.Linear(400, 10)
    def forward(self, x):
        return self.fc1(self.features(x).flatten(1))
Net()(torch.rand(2, 3, 32, 32))
"""
    mender = mender_of(script, own_lab, shipped_matcher)
    seen = mender.evidence
    assert seen.layers == (
        SeenLayer("nn.Conv2d(3, 16, 5)", 6, (2, 16, 28, 28)),
        SeenLayer("nn.MaxPool2d(3)", 6, (2, 16, 9, 9)),
    )
    assert (seen.line, seen.mismatch) == (9, Mismatch("features", 400, 1296))
    assert evidence.mismatch(seen) == "`self.fc1`, line 7, expects 400 features and gets 1296."
    assert list(map(evidence.value, seen.values)) == [
        "`self.features(x).flatten(1)`: Tensor, shape (2, 1296), float32, requires a gradient"
    ]
    assert mender.patches[0].summary == "Give `self.fc1` the 1296 input features that it gets (line 7)"


def test_two_fixes_of_different_meaning_are_both_given(own_lab, shipped_matcher):
    script = f"{TORCH}x = torch.rand(4, 30)\nnn.Linear(4, 1)(x)\n"
    patches = mender_of(script, own_lab, shipped_matcher).patches
    assert [each.script.split("\n")[2:4] for each in patches] == [
        ["x = torch.rand(4, 30)", "nn.Linear(30, 1)(x)"],
        ["x = torch.rand(4, 30).T", "nn.Linear(4, 1)(x)"],
    ]


def test_move_between_devices_is_followed_by_the_next_mistake(own_lab, shipped_matcher):
    script = f"{TORCH}model = nn.Linear(5, 1).cuda()\nx = torch.rand(2, 3)\nmodel(x)\n"
    [patch] = mender_of(script, own_lab, shipped_matcher, device=Device.SIMULATED_CUDA).patches
    assert patch.script.split("\n")[2:4] == ["model = nn.Linear(3, 1).cuda()", 'x = torch.rand(2, 3, device="cuda")']
    assert ". Then " in patch.summary


def test_recurrent_layer_is_put_back_in_training_mode_for_cudnn(own_lab, shipped_matcher):
    script = f"""{TORCH}gru = nn.GRU(2, 3).cuda()
for epoch in range(2):
    for step in range(2):
        gru(torch.rand(4, 1, 2).cuda())[0].sum().backward()
    gru.eval()
"""
    [patch] = mender_of(script, own_lab, shipped_matcher, device=Device.SIMULATED_CUDA).patches
    assert "for epoch in range(2):\n    gru.train()\n    for step" in patch.script


def test_label_that_looks_like_code_stays_text_in_a_patch(own_lab, shipped_matcher):
    script = """import pandas as pd\npd.DataFrame({'a") + numpy.x("': [1]})['A") + numpy.x("']\n"""
    [patch] = mender_of(script, own_lab, shipped_matcher).patches
    assert patch.script.endswith("""["a\\") + numpy.x(\\""]\n""")


def test_forged_account_gives_neither_evidence_nor_a_patch(own_lab, shipped_matcher):
    forged = '{"trace": {"failed": [1], "events": [{"order": 1, "type": "<b>`", "span": [3, 0, 3, 5]}]}}'
    script = f"import atexit, os\natexit.register(lambda: os.write(3, b'\\n{forged}\\n'))\n'a' + 1\n"
    mender = mender_of(script, own_lab, shipped_matcher)
    assert (mender.evidence, mender.patches) == (None, [])


def test_traced_script_behaves_as_it_does_untraced(own_lab):
    script = '''
"""A docstring."""
import asyncio, dataclasses, functools, pickle, threading
@dataclasses.dataclass
class Point:
    x: int = 0
    __hidden = 2
    def twice(self, *more, scale=1, **rest):
        """Its own."""
        return self.x * self.__hidden * scale + sum(more)
class Far(Point):
    def twice(self):
        return super().twice(1, scale=2)
def counted():
    total = 0
    def add(n):
        nonlocal total
        total += n
    while (n := (yield total)):
        add(n)
async def items():
    yield 1
async def main():
    return [each async for each in items()], await asyncio.sleep(0, "slept")
numbers = counted(); next(numbers)
table = {"k": [1, 2, 3]}
table["k"][1:] += [4]
first, *others = table["k"]
match table:
    case {"k": [1, *rest]} if rest:
        print(f"{rest!r:>{4 * 4}} {first=}")
open("file", "w").write("closed at once")
worker = threading.Thread(target=lambda: print([n for n in range(2)])); worker.start(); worker.join()
for each in ():
    pass
else:
    print(open("file").read(), numbers.send(3), Far(2).twice(), asyncio.run(main()), __doc__, Point.twice.__doc__)
print(pickle.loads(pickle.dumps(Far(1))), functools.reduce(lambda a, b: a + b, others), sorted(globals()))
(table
    .pop("k")
    .missing())
'''
    plain, traced = (own_lab.execute(Program(script, start), LOCK, 60) for start in (Start.SCRIPT, Start.TRACED))
    assert "closed at once 3 9" in plain.output
    assert traced.failures == plain.failures
    assert traced.output.partition("Traceback")[0] == plain.output.partition("Traceback")[0]
