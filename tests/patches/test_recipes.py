"""The recipes as data, and the guards that hold for any patch."""

import ast

import pytest
from pydantic import ValidationError

from app.catalog import KnownIssue, load_catalog
from app.catalog.recipes import as_expression, load_recipes
from app.catalog.recordings import fixes_digest, recording_of
from workers.investigation.patches.honesty import hides_the_failure
from workers.investigation.patches.scene import Scene
from workers.investigation.patches.writing import closest, respelled

SCRIPT = """import torch
x, y = load()
if len(x) != len(y):
    raise ValueError("lengths")
assert x.ndim == 2
model.load_state_dict(state)
loss = criterion(model(x), y)
"""


def test_each_recipe_can_be_reached_and_each_rival_exists():
    recipes = load_recipes()
    selected = {name for issue in load_catalog() for fix in issue.fixes for name in fix.recipes}
    selected |= {each.rival for each in recipes.values() if each.rival}
    assert selected | {name for name, each in recipes.items() if each.for_any} == set(recipes)


def test_recipes_use_only_names_that_they_are_given():
    known = {*Scene(None, [], "").functions, "it", "TAB", "first_layer", "model_input"}
    known |= {"call", "calls", "message", "receiver", "args", "operands", "layer", "input", "target"}
    for name, recipe in load_recipes().items():
        fields = [*recipe.given.values(), recipe.when, recipe.at, *recipe.let.values(), recipe.where]
        texts = [
            *map(as_expression, fields),
            *(as_expression(each, is_text=True) for each in (recipe.code, recipe.says)),
        ]
        names = [node for text in texts for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)]
        bound = {node.id for node in names if isinstance(node.ctx, ast.Store)} | {*recipe.given, *recipe.let}
        assert {node.id for node in names} <= known | bound, name


def test_entry_that_selects_an_unknown_recipe_is_refused():
    fields = load_catalog()[0].model_dump() | {"fixes": [{"summary": "Mend it.", "recipes": ["mend-it"]}]}
    with pytest.raises(ValidationError, match="no recipe is called 'mend-it'"):
        KnownIssue.model_validate(fields)


def test_at_least_250_entries_were_seen_to_end_in_a_verified_fix():
    recorded = [(issue, recording_of(issue)) for issue in load_catalog()]
    fixed = {issue.id for issue, each in recorded if each and each.fix and each.fixes == fixes_digest(issue)}
    assert len(fixed) >= 250
    assert "opacus-pennylane-torchlayer" in fixed


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("model.load_state_dict(state)\n", ""),
        ("(state)", "(state, strict=False)"),
        ("loss = criterion(model(x), y)", "try:\n    loss = criterion(model(x), y)\nexcept Exception:\n    pass"),
        ("loss = criterion(model(x), y)", "loss = criterion(model(x), y) if len(x) else 0"),
        ("model(x), y", "model(x), y[:len(x)]"),
        ("model(x)", "model(x[:, :10])"),
        ("load()", "load().dropna()"),
        ("load()", 'load(errors="coerce")'),
        ("model(x), y", "model(x), y.clamp(0, 9)"),
        ("x.ndim == 2", "x.ndim == 3"),
        ("len(x) != len(y)", "False"),
    ],
)
def test_patch_that_only_hides_the_failure_is_refused(old, new):
    assert hides_the_failure(SCRIPT, SCRIPT.replace(old, new))


@pytest.mark.parametrize("new", ["model(x.float())", "model(x[:, None])", "model(resize(x, y.shape[2:]))"])
def test_conversion_hides_nothing(new):
    assert not hides_the_failure(SCRIPT, SCRIPT.replace("model(x)", new))


@pytest.mark.parametrize(
    ("written", "names", "meant"),
    [
        ("Unitprice", ["UnitPrice", "Quantity"], "UnitPrice"),
        ("unit price", ["unit_price"], "unit_price"),
        ("revenu", ["revenue"], "revenue"),
        ("custoemr_id", ["customer_id"], "customer_id"),
        ("price", ["Price", "PRICE"], None),
        ("pos_x", ["pos_y"], None),
        ("max_temperature", ["min_temperature"], None),
        ("sales_2024", ["sales_2023"], None),
        ("height", ["weight"], None),
        (0, ["0"], None),
    ],
)
def test_only_a_sure_slip_is_corrected(written, names, meant):
    assert closest(written, names) == meant


@pytest.mark.parametrize(
    ("imports", "code", "expected"),
    [
        ("from torch import nn", "torch.nn.Flatten()", ("nn.Flatten()", [])),
        ("import torch.nn", "torch.stack(a)", ("torch.stack(a)", [])),
        ("np = 1", "numpy.asarray(a)", ("numpy.asarray(a)", ["import numpy"])),
        ("import sklearn", "sklearn.svm.SVR()", ("SVR()", ["from sklearn.svm import SVR"])),
        ("", 'f("pandas.to_numeric")', ('f("pandas.to_numeric")', [])),
    ],
)
def test_library_is_spelled_as_the_script_imports_it(imports, code, expected):
    assert respelled(code, ast.parse(imports)) == expected
