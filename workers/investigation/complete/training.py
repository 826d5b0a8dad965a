"""Makes up what a training fragment lacks: tensors, a loader, the model, a loss and an optimiser. Pure."""

import ast
import math
import re
from collections.abc import Mapping, Sequence

from app.domain.reading import Reading, Shape
from app.replies import departures
from app.source.edits import edited, with_opening
from app.source.names import loaded_names
from app.source.parsing import last_line, parse
from app.source.uses import Use
from workers.investigation.complete.draft import Draft
from workers.investigation.complete.training_facts import Facts, facts_of, role_of

_MAX_ELEMENTS = 20_000_000
_MODEL = r"(?:my_?)?(?:model|net(?:work)?|cnn|classifier)"
_DTYPES = {"float": "float32", "double": "float64", "long": "int64", "half": "float16"}
_SETTINGS = {
    r"(?:n|num|max)?_?epochs?": "1",
    r"lr|learning_rate": "0.01",
    r"\w*loss(?:es)?_(?:list|history)|\w*losses": "[]",
    r"running_\w+|total\w*|correct": "0",
}


def with_training_data(draft: Draft, undefined: Sequence[Use], reading: Reading) -> Draft:
    """Only for a reported error, as nothing else can show that the made-up values are like the reporter's."""
    program, failure = draft.program, reading.failure
    if not failure or not (tree := parse(program.script)):
        return draft
    if "torch" not in program.script and failure.package != "torch":
        return _with_arrays(draft, undefined, reading)
    facts = facts_of(tree, failure, reading, program.script)
    lines = {use.name: code for use in undefined if (code := _code_for(use, facts, program.script))}
    made = list(lines)
    if len(lines) == len(undefined) and (call := _first_call(tree, facts, lines)):
        program, made = edited(program, f"{program.script.rstrip()}\n\n{call}\n"), [*made, "model"]
    if not made:
        return draft
    # An optimiser needs the model, which needs its class.
    for use in sorted(
        (use for use in undefined if use.name in lines),
        key=lambda use: (use.line, "optim" in lines[use.name]),
        reverse=True,
    ):
        is_model = facts.model and lines[use.name] == _model(facts)
        line = last_line(facts.model) + 1 if facts.model and is_model else use.line
        program = with_opening(program, f"{use.name} = {lines[use.name]}", line)
    has_torch = any(isinstance(node, ast.Import) and ast.unparse(node) == "import torch" for node in tree.body[:1])
    opened = program if has_torch else with_opening(program, "import torch")
    return draft.changed(departures.made_up(made), opened).inventing(made)


def _first_call(tree: ast.Module, facts: Facts, lines: Mapping[str, str]) -> str | None:
    """For a model that the fragment only defines, or only creates."""
    if not facts.model or not (tensor := _tensor("input", facts)) or (new := _model(facts)) in lines.values():
        return None
    if facts.model.name not in _constructed(tree):
        return new and f"model = {new}\nmodel({tensor})"
    match tree.body[-1]:
        case ast.Assign([ast.Name(name)], value) if facts.model.name in loaded_names(value):
            return f"{name}({tensor})"
    return None


def _model(facts: Facts) -> str | None:
    """The class with the arguments that it cannot do without, and those that the post states."""
    if not facts.model:
        # Batches that do not stack fail before any model sees them.
        layers = f"torch.nn.Flatten(), torch.nn.LazyLinear({facts.size('classes')})"
        return f"torch.nn.Sequential({layers})" if facts.ragged else None
    constructors = (node for node in facts.model.body if isinstance(node, ast.FunctionDef) and node.name == "__init__")
    given = next((each.args for each in constructors), None)
    names = [each.arg for each in given.args[1:]] if given else []
    needed = names[: len(names) - len(given.defaults)] if given else []
    sizes = {name: facts.size(name) for name in names if name in needed or name in facts.counts}
    arguments = ", ".join(f"{name}={size}" for name, size in sizes.items())
    return None if None in sizes.values() else f"{facts.model.name}({arguments})"


def _with_arrays(draft: Draft, undefined: Sequence[Use], reading: Reading) -> Draft:
    shapes = {shape.name: shape for shape in reading.shapes if shape.sizes and math.prod(shape.sizes) <= _MAX_ELEMENTS}
    made = {use.name: shapes[use.name] for use in undefined if use.name in shapes and not use.called}
    lines = ["import numpy", "_random = numpy.random.RandomState(0)"]
    for name, shape in made.items():
        dtype = _DTYPES.get(shape.dtype or "", shape.dtype) or ("int64" if role_of(name) == "target" else "float64")
        lines.append(f"{name} = (2 * _random.random_sample({shape.sizes})).astype({dtype!r})")
    opened = with_opening(draft.program, "\n".join(lines))
    return draft.changed(departures.made_up(made), opened).inventing(made) if made else draft


def _constructed(tree: ast.Module) -> set[str]:
    return {name for node in tree.body if not isinstance(node, ast.ClassDef) for name in loaded_names(node)}


def _code_for(use: Use, facts: Facts, script: str) -> str | None:
    name = use.name.lower()
    if re.fullmatch(_MODEL, name):
        return _model(facts)
    if re.fullmatch(r"criterion|loss_?f\w*", name):
        return f"torch.nn.{facts.loss or 'CrossEntropyLoss'}()"
    if re.fullmatch(r"opt(?:im\w*)?", name):
        model = re.search(rf"\b({_MODEL})\b", script)
        return model and f"torch.optim.SGD({model[1]}.parameters(), lr=0.01)"
    if re.search(r"loader|_dl$", name):
        return _loader(facts)
    if use.called:
        return None
    setting = next((value for pattern, value in _SETTINGS.items() if re.fullmatch(pattern, name)), None)
    size = facts.size(name) if name not in facts.shapes and not role_of(name) else None
    return setting or (str(size) if size else _tensor(use.name, facts))


def _loader(facts: Facts) -> str | None:
    if facts.ragged and len(facts.ragged) * max(map(math.prod, facts.ragged)) <= _MAX_ELEMENTS:
        samples = f"[(torch.rand(shape), 0) for shape in {list(facts.ragged)}]"
        return f"torch.utils.data.DataLoader({samples}, batch_size={len(facts.ragged)})"
    if not (tensor := _tensor("input", facts)):
        return None
    data, size = f"torch.utils.data.TensorDataset({tensor}, {_tensor('target', facts)})", facts.shapes["input"].sizes[0]
    return f"torch.utils.data.DataLoader({data}, batch_size={size})"


def _tensor(name: str, facts: Facts) -> str | None:
    role = name if name in ("input", "target") else role_of(name)
    shape = facts.shapes.get(name) or facts.shapes.get(role or "")
    if not shape and role == "target" and (rows := facts.shapes.get("input") or facts.shapes.get("output")):
        shape = Shape(name, rows.sizes[:1])
    if not shape or math.prod(shape.sizes) > _MAX_ELEMENTS:
        return None
    has_classes = role == "target" and facts.loss in (None, "CrossEntropyLoss", "NLLLoss")
    is_whole = has_classes or (role == "input" and facts.has_indexes)
    dtype = _DTYPES.get(shape.dtype or "", shape.dtype) or ("int64" if is_whole else "float32")
    if "float" not in dtype:
        return f"torch.randint(2, {shape.sizes}, dtype=torch.{dtype})"
    if has_classes:
        return f"torch.randint(2, {shape.sizes}).to(torch.{dtype})"
    options = f", dtype=torch.{dtype}" * (dtype != "float32") + ", requires_grad=True" * (role == "output")
    return f"torch.rand({shape.sizes}{options})"
