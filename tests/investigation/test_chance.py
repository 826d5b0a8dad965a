"""Which scripts are worth more than one repeat."""

import pytest

from app.domain.run import Purpose
from tests.investigation.cases import case_of, investigate_in, post
from tests.investigation.table_lab import TableLab, raises, releases
from workers.investigation.running.chance import depends_on_chance


@pytest.mark.parametrize(
    ("script", "has_chance"),
    [
        ("import torch\ntorch.manual_seed(0)\nload(TensorDataset(torch.randn(3)), shuffle=True)", False),
        ("import numpy as np\nnp.random.seed(1)\nnp.random.rand(3)", False),
        ("import random\nrandom.seed(1)\nrandom.choice('ab')", False),
        ("def go():\n    global count\n    raise RuntimeError", False),
        ("import torch\ntorch.randn(3)\ntorch.manual_seed(0)", True),
        ("import torch\ntorch.manual_seed(0)\nnp.random.rand(3)", True),
        ("import numpy as np\nnp.random.seed(1)\nnp.random.default_rng().normal()", True),
        ("import random\nrandom.seed(1)\nrandom.seed()\nrandom.random()", True),
        ("import random\nif False:\n    random.seed(1)\nrandom.random()", True),
        ("print(list(frozenset('ab'))[0])", True),
    ],
)
def test_script_has_chance_unless_it_seeds_what_it_draws_from(script, has_chance):
    assert depends_on_chance(script) is has_chance


@pytest.mark.parametrize(
    ("code", "message", "repeats"),
    [
        ("go(torch.randn(3, 2), torch.randint(0, 5, (3,)))", "mat1 and mat2 shapes cannot be multiplied", 1),
        ("if __name__ == '__main__':\n    go(torch.rand(3))", "Expected all tensors to be on the same device", 1),
        ("go(torch.randint(0, 5, (3,)))", "index 4 is out of bounds for dimension 0 with size 4", 9),
        ("go(torch.randn(3, 3))", "the input is not positive-definite", 9),
        ("x = torch.randn(3)\ngo(x[x > 0])", "shape '[3]' is invalid for input of size 2", 9),
        ("go(torch.ones(torch.randint(1, 5, ()).item()))", "shape '[3]' is invalid for input of size 2", 9),
        ("go(torch.ones(torch.randint(1, 5, (1,))))", "shape '[3]' is invalid for input of size 2", 9),
        ("go(torch.randn(3), torch.choice('ab'))", "expected another type", 9),
    ],
)
def test_random_values_earn_no_repeats_where_the_error_is_about_form(code, message, repeats):
    failure = raises("RuntimeError", message)
    lab = TableLab({name: releases("1.0") for name in ("torch", "numpy")}, lambda v: failure, pythons=("3.11",))
    text = post(f"import torch\nfrom torch import go\n{code}", failure.failures[0].headline, "torch 1.0")
    runs = investigate_in(lab, case_of(text)).journal.runs()
    assert sum(run.purpose is Purpose.REPEAT for run in runs) == repeats
