"""Makes up what a training fragment lacks: tensors, a loader, the model, a loss and an optimiser. Pure."""

import ast
import math
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import islice, takewhile

from app.domain.program import Program
from app.domain.reading import Reading, Shape
from app.replies import departures
from app.source.edits import edited, with_opening
from app.source.names import defined_at_the_top, loaded_names
from app.source.parsing import last_line, parse
from app.source.uses import Use, undefined_uses
from workers.investigation.complete.draft import Draft
from workers.investigation.complete.training_facts import Facts, facts_of, role_of
from workers.investigation.complete.training_guesses import guesses_from

_MAX_ELEMENTS = 20_000_000
_MAX_GUESSES = 300
_ANY_SIZE = 8
_WITH_CLASSES = (None, "CrossEntropyLoss", "NLLLoss")
_MODEL = r"(?:my_?)?(?:model|net(?:work)?|cnn|classifier)"
_DTYPES = {"float": "float32", "double": "float64", "long": "int64", "half": "float16"}
_SETTINGS = {
    r"(?:n|num|max)?_?epochs?": "1",
    r"device": '"cpu"',
    r"lr|learning_rate": "0.01",
    r"\w*loss(?:es)?_(?:list|history)|\w*losses": "[]",
    r"running_\w+|total\w*|correct": "0",
}


Chooser = Callable[[Sequence[Program]], int]
"""Gives the index of the first of the programs that raises the reported error, or 0."""


def with_training_data(draft: Draft, undefined: Sequence[Use], reading: Reading, choose: Chooser) -> Draft:
    """Only for a reported error, as nothing else can show that the made-up values are like the reporter's."""
    program, failure = draft.program, reading.failure
    if not failure or not (tree := parse(program.script)):
        return draft
    if "torch" not in program.script and failure.package != "torch":
        return _with_arrays(draft, undefined, reading)
    lacking = {use.name for use in undefined}
    uses = [use for use in undefined_uses(program.script) if use.name in lacking]
    guesses = guesses_from(facts_of(tree, failure, reading, program.script), tree, reading, failure.message)
    completions = [each for facts in islice(guesses, _MAX_GUESSES) if (each := _completed(program, tree, uses, facts))]
    if not completions:
        return draft
    made = max((names for _, names in completions), key=len)
    programs = list(dict.fromkeys(each for each, names in completions if names == made))
    can_run = len(programs) > 1 and lacking <= set(made)
    return draft.changed(departures.made_up(made), programs[choose(programs) if can_run else 0]).inventing(made)


def _completed(
    program: Program, tree: ast.Module, uses: Sequence[Use], facts: Facts
) -> tuple[Program, list[str]] | None:
    """The program with a line for each name that could be made up, and those names."""
    script = program.script
    lines = {use.name: code for use in uses if (code := _code_for(use, facts, script))}
    last = _first_call(tree, facts, lines, script) if len(lines) == len(uses) else {}
    if not lines and not last:
        return None
    if last:
        call = "\n".join(f"{name} = {code}" if name else code for name, code in last.items())
        program = edited(program, f"{script.rstrip()}\n\n{call}\n")
    # An optimiser needs the model, which needs its class.
    made = (use for use in uses if use.name in lines)
    for use in sorted(made, key=lambda use: (use.line, "optim" in lines[use.name]), reverse=True):
        line = last_line(facts.model) + 1 if facts.model and re.fullmatch(_MODEL, use.name.lower()) else use.line
        program = with_opening(program, f"{use.name} = {lines[use.name]}", line)
    has_torch = any(ast.unparse(node) == "import torch" for node in takewhile(_is_import, tree.body))
    names = list(dict.fromkeys([*lines, *filter(None, last)]))
    return program if has_torch else with_opening(program, "import torch"), names


def _first_call(tree: ast.Module, facts: Facts, lines: Mapping[str, str], script: str) -> dict[str, str]:
    """For a fragment that ends by defining a function or a model, or by creating one: values, and then their use."""
    ending, known = tree.body[-1], {*lines, *defined_at_the_top(script)}
    if isinstance(ending, ast.FunctionDef):
        needed = [each.arg for each in ending.args.args[: len(ending.args.args) - len(ending.args.defaults)]]
        wanted = sorted((name for name in needed if name not in known), key=lambda name: name.startswith("opt"))
        values = {name: _code_for(Use(name, 0), facts, script) or "" for name in wanted}
        return {**values, "": f"{ending.name}({', '.join(needed)})"} if values and all(values.values()) else {}
    if not (tensor := _tensor("input", facts)) or any(re.fullmatch(_MODEL, name.lower()) for name in lines):
        return {}
    if facts.model and facts.model.name not in _constructed(tree):
        return {"model": _model(facts) or "", "inputs": tensor, "": "model(inputs)"}
    match ending:
        case ast.Assign([ast.Name(name)], ast.Call(function)):
            is_a_model = ast.unparse(function).endswith(("Sequential", facts.model.name if facts.model else "Module"))
            return {"inputs": tensor, "": f"{name}(inputs)"} if is_a_model else {}
    return {}


def _model(facts: Facts) -> str | None:
    """The script's class, with the arguments that it cannot do without and those that the post states."""
    if not facts.model:
        return _stand_in_model(facts)
    constructors = (node for node in facts.model.body if isinstance(node, ast.FunctionDef) and node.name == "__init__")
    given = next((each.args for each in constructors), None)
    names = [each.arg for each in given.args[1:]] if given else []
    needed = names[: len(names) - len(given.defaults)] if given else []
    sizes = {name: facts.size(name) for name in names if name in needed or name in facts.counts}
    arguments = (f"{name}={size or (0.1 if 'drop' in name else _ANY_SIZE)}" for name, size in sizes.items())
    return f"{facts.model.name}({', '.join(arguments)})"


def _stand_in_model(facts: Facts) -> str | None:
    """One linear layer that suits the inputs and the loss."""
    given = facts.shapes["input"].sizes[1:] if "input" in facts.shapes else ()
    if not (sample := max(facts.ragged, default=given)):
        return None
    told = next((facts.shapes[role].sizes for role in ("output", "target") if role in facts.shapes), ())
    has_classes = facts.loss in _WITH_CLASSES
    width = told[1] if len(told) > 1 and ("output" in facts.shapes or not has_classes) else None
    outputs = width or (facts.size("classes") if has_classes else 1)
    layers = f"torch.nn.Flatten(), torch.nn.Linear({math.prod(sample)}, {outputs})"
    return f"torch.nn.Sequential({layers}{', torch.nn.Sigmoid()' * (facts.loss == 'BCELoss')})"


def _with_arrays(draft: Draft, undefined: Sequence[Use], reading: Reading) -> Draft:
    shapes = {shape.name: shape for shape in reading.shapes if shape.sizes and math.prod(shape.sizes) <= _MAX_ELEMENTS}
    made = {use.name: shapes[use.name] for use in undefined if use.name in shapes and not use.called}
    lines = ["import numpy", "_random = numpy.random.RandomState(0)"]
    for name, shape in made.items():
        dtype = _DTYPES.get(shape.dtype or "", shape.dtype) or ("int64" if role_of(name) == "target" else "float64")
        lines.append(f"{name} = (2 * _random.random_sample({shape.sizes})).astype({dtype!r})")
    opened = with_opening(draft.program, "\n".join(lines))
    return draft.changed(departures.made_up(made), opened).inventing(made) if made else draft


def _is_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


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
    if re.search(r"loader|_dl$|^batches$", name):
        return _loader(facts)
    if use.called:
        return None
    setting = next((value for pattern, value in _SETTINGS.items() if re.fullmatch(pattern, name)), None)
    size = facts.size(name) if name not in facts.shapes and not role_of(name) else None
    tensor = _tensor(use.name, facts)
    as_array = ".numpy()" * bool(re.search(rf"from_numpy\({re.escape(use.name)}\b", script))
    return setting or (str(size) if size else tensor and tensor + as_array)


def _loader(facts: Facts) -> str | None:
    if facts.ragged and len(facts.ragged) * max(map(math.prod, facts.ragged)) <= _MAX_ELEMENTS:
        samples = f"[(torch.rand(shape), 0) for shape in {list(facts.ragged)}]"
        return f"torch.utils.data.DataLoader({samples}, batch_size={len(facts.ragged)})"
    if not (inputs := _tensor("input", facts, batches=2)):
        return None
    # Some mistakes show only in the second batch.
    data = f"torch.utils.data.TensorDataset({inputs}, {_tensor('target', facts, batches=2)})"
    return f"torch.utils.data.DataLoader({data}, batch_size={facts.shapes['input'].sizes[0]})"


def _tensor(name: str, facts: Facts, batches: int = 1) -> str | None:
    role = name if name in ("input", "target") else role_of(name)
    shape = facts.shapes.get(name) or facts.shapes.get(role or "")
    if not shape and role == "target" and (rows := facts.shapes.get("input") or facts.shapes.get("output")):
        shape = Shape(name, rows.sizes[:1])
    if not shape or math.prod(shape.sizes) > _MAX_ELEMENTS:
        return None
    sizes = (batches * shape.sizes[0], *shape.sizes[1:])
    has_classes = role == "target" and facts.loss in _WITH_CLASSES
    is_whole = has_classes or (role == "input" and facts.has_indexes)
    dtype = _DTYPES.get(shape.dtype or "", shape.dtype) or ("int64" if is_whole else "float32")
    if "float" not in dtype:
        return f"torch.randint(2, {sizes}, dtype=torch.{dtype})"
    if role == "target" and facts.loss not in ("MSELoss", "L1Loss"):
        return f"torch.randint(2, {sizes}).to(torch.{dtype})"
    options = f", dtype=torch.{dtype}" * (dtype != "float32") + ", requires_grad=True" * (role == "output")
    return f"torch.rand({sizes}{options})"
