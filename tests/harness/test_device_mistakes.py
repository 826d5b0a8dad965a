import pytest
from pydantic import ValidationError

from app.domain.failure import Failure, Frame
from workers.investigation.gpu.mistakes import Misplaced, diagnose, uses_cuda


def clash_at(line):
    return Failure("RuntimeError", "Expected all tensors to be on the same device", (Frame("script.py", line),))


def on_cpu(**fields):
    return Misplaced(device="cpu", wanted="cuda:0", **fields)


@pytest.mark.parametrize(
    "script",
    [
        "import torch\ntorch.ones(1).cuda()",
        "import torch\ntorch.ones(1).to(0)",
        "import torch\ndevice = 'cuda' if ok else 'cpu'",
        "import torch\ntorch.ones(1, device=f'cuda:{rank}')",
        "from torch.cuda import amp",
        "import torch\ntorch.set_default_tensor_type('torch.cuda.FloatTensor')",
        "import torch\ntorch.accelerator.current_accelerator()",
        "import lightning as L\nL.Trainer(accelerator='gpu')",
        "from transformers import pipeline\npipeline('fill-mask', device=0)",
        "import torch\nx.cuda(async=True)",
    ],
)
def test_script_that_would_use_a_card(script):
    assert uses_cuda(script)


@pytest.mark.parametrize(
    "script",
    [
        "import torch\ntorch.ones(1).to('cpu')  # no .cuda() here",
        "import torch\nprint('this needs no cuda', torch.version.cuda)",
        "import torch\ntorch.backends.cuda.matmul.allow_tf32 = True",
        "import lightning as L\nL.Trainer(accelerator='cpu', gpus=0)",
        "from transformers import pipeline\npipeline('fill-mask', device=-1)",
        "import xgboost\nxgboost.XGBClassifier(device='cuda')",
    ],
)
def test_script_that_would_not_use_a_card_through_torch(script):
    assert not uses_cuda(script)


def test_patch_uses_the_scripts_device_and_keeps_the_rest_of_the_line():
    script = "import torch\ndevice = 'cuda'\né = 'ü'; w = load(é)  # weights\nloss(w)\n"
    diagnosis = diagnose(script, clash_at(4), [on_cpu(line=3, name="w")])
    assert diagnosis.sentence == "`w`, line 3, is on the CPU, while the other tensors are on cuda:0."
    assert [patch.script for patch in diagnosis.patches] == [
        script.replace("load(é)", "load(é).to(device)"),
        script.replace("loss(w)", "loss(w.to(device))"),
    ]


def test_patch_of_a_long_statement_adds_one_line():
    script = "import torch\nw = torch.tensor(\n    [1.0],\n    requires_grad=True,\n)\nloss(w)\n"
    patch = diagnose(script, clash_at(6), [on_cpu(line=2, name="w")]).patches[0]
    assert patch.script == script.replace("True,", 'True,\n    device="cuda",')
    assert patch.summary == "Put `w` on cuda:0 where it is made (line 2)"


def test_at_most_four_patches_are_offered():
    script = "import torch\nx = torch.ones(1)\nf(x, x, x, x, x, x)\n"
    assert len(diagnose(script, clash_at(3), [on_cpu(line=2, name="x")]).patches) == 4


@pytest.mark.parametrize("kind", ["tensor", "module", "optimizer", "attribute", "layers", "parameters"])
def test_name_and_line_that_the_script_lacks_are_left_out(kind):
    diagnosis = diagnose("import torch\n", clash_at(9), [on_cpu(line=-3, name="[click](here)", kind=kind)])
    assert "click" not in diagnosis.sentence
    assert "line" not in diagnosis.sentence
    assert diagnosis.patches == ()


def test_device_must_be_a_device():
    with pytest.raises(ValidationError):
        Misplaced(device="cpu", wanted='cuda:0"); import os; ("')


def test_nothing_misplaced_gives_no_diagnosis():
    assert diagnose("import torch\n", clash_at(1), []) is None
    assert diagnose("def (", clash_at(1), [on_cpu(line=1)]) is None
