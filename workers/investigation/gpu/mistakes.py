"""Turns a simulated run's misplaced tensor into a sentence and one-line patches. Nothing here runs a script."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from app.domain.failure import Failure
from app.source.imports import imports_of
from app.source.parsing import parse
from app.source.tracebacks import script_lines
from workers.investigation.gpu.patches import Patch, Patcher

_MAX_PATCHES = 4
_MAX_ENTRIES = 6
_Device = Annotated[str, Field(pattern=r"^(?:cpu|cuda:[0-9]{1,2})$")]
_Name = Annotated[str, Field(max_length=200)]

_ON_TORCH = re.compile(
    r"torch\w*|(?:pytorch_)?lightning\w*|transformers|accelerate|timm|diffusers|sentence_transformers|fastai|opacus"
    r"|skorch|darts|ignite|peft|kornia|monai|stable_baselines3|ultralytics"
)
_CARD = re.compile(r"cuda(?::.{0,20})?|torch\.cuda\.\w+|nccl")
_CUDA_ATTRIBUTES = {"cuda", "accelerator", "DataParallel", "data_parallel", "pin_memory"}
_CARD_OPTIONS = {"gpus", "use_gpu", "use_cuda", "cuda", "device_ids", "device_map"}
_CUDA_TEXT = re.compile(r"""\.cuda\b|["']cuda["':]""")


class Misplaced(BaseModel):
    """A tensor that should have been on `wanted`, by what holds it. `line` is the script's line that made it.

    An `attribute`, `layers` and `parameters` are a tensor and plain containers that a module does not register.
    """

    model_config = ConfigDict(frozen=True)

    device: _Device
    wanted: _Device
    line: int | None = None
    name: _Name | None = None
    kind: Literal["tensor", "module", "optimizer", "attribute", "layers", "parameters"] = "tensor"


@dataclass(frozen=True)
class Diagnosis:
    """`patches` are untried, with the likeliest first."""

    sentence: str
    patches: tuple[Patch, ...]


def diagnose(script: str, failure: Failure, misplaced: Sequence[Misplaced]) -> Diagnosis | None:
    if not (tree := parse(script)):
        return None
    patcher = Patcher(script, tree, script_lines(failure))
    entries = [each for entry in misplaced[:_MAX_ENTRIES] for each in _checked(entry, patcher)]
    if entries and entries[0].name is None and (line := entries[0].line):
        # A nameless intermediate result is best explained by the variable that it was computed from.
        entries.sort(key=lambda entry: not (entry.name and patcher.mentions(entry.name, line)))
    if entries:
        sentence = _sentence(entries[0], failure, patcher)
        patches = [patch for entry in entries for patch in _patches(entry, failure, patcher)]
    elif "CUDA in forked subprocess" in failure.message or "CUDA error: initialization error" in failure.message:
        sentence = "A forked process, such as a DataLoader worker, uses CUDA after its parent has started to."
        patches = list(patcher.set_option("num_workers", "0", "Load the data in the main process"))
    else:
        return None
    valid = {patch.script: patch for patch in reversed(patches) if patch.script != script and parse(patch.script)}
    ordered = dict.fromkeys(valid[patch.script] for patch in patches if patch.script in valid)
    return Diagnosis(sentence, tuple(ordered)[:_MAX_PATCHES])


def uses_cuda(script: str) -> bool:
    """Whether a script that is built on torch would use a GPU if there were one."""
    if not any(_ON_TORCH.fullmatch(each.module.partition(".")[0]) for each in imports_of(script)):
        return False
    if not (tree := parse(script)):
        return bool(_CUDA_TEXT.search(script))
    imports_cuda = any(each.module.startswith("torch.cuda") for each in imports_of(script))
    return imports_cuda or any(map(_asks_for_card, ast.walk(tree)))


def _asks_for_card(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(value=ast.Attribute(attr="version" | "backends")):
            return False
        case ast.Attribute(attr=name) | ast.Name(id="DataParallel" as name):
            return name in _CUDA_ATTRIBUTES
        case ast.Constant(str(text)):
            return bool(_CARD.fullmatch(text))
        case ast.keyword("accelerator", ast.Constant(value)):
            return value in ("gpu", "auto")
        case ast.keyword("device", ast.Constant(value)) | ast.Call(ast.Attribute(attr="to"), [ast.Constant(value), *_]):
            return type(value) is int
        case ast.keyword(name, value) if name in _CARD_OPTIONS:
            return not (isinstance(value, ast.Constant) and value.value in (None, 0, "cpu"))
    return False


def _checked(entry: Misplaced, patcher: Patcher) -> Iterator[Misplaced]:
    """A run can say anything, so only the script's own names and lines reach a reply or a patch."""
    name = entry.name if entry.name and patcher.mentions(entry.name) else None
    line = entry.line if entry.line and patcher.statement_at(entry.line) else None
    kind = entry.kind if name or entry.kind in ("module", "optimizer") else "tensor"
    if name and line and kind == "module":
        name = patcher.part_assigned(name, line) or name
    assigned = patcher.line_assigning(name) if name and (kind != "tensor" or line is None) else None
    yield entry.model_copy(update={"name": name, "line": assigned or line, "kind": kind})
    if kind == "module" and assigned not in (None, line):
        # The layer alone may have been made after its model was moved.
        yield entry.model_copy(update={"name": None, "line": line})


def _sentence(entry: Misplaced, failure: Failure, patcher: Patcher) -> str:
    here, there = ("the CPU" if device == "cpu" else device for device in (entry.device, entry.wanted))
    if entry.name:
        subject = f"`{entry.name}`, line {entry.line}," if entry.line else f"`{entry.name}`"
    else:
        subject = f"The {entry.kind} made on line {entry.line}" if entry.line else f"One {entry.kind}"
    if entry.kind == "optimizer":
        return f"{subject} keeps its state on {here}, while its parameters have moved to {there}."
    if entry.wanted == "cpu":
        return f"{subject} is on {here}, and {_cpu_only(failure)}."
    sentence = f"{subject} is on {here}, while the other tensors are on {there}."
    if entry.kind == "attribute":
        return f"{sentence} It is neither a parameter nor a buffer, so it does not move with its module."
    if entry.kind in ("layers", "parameters"):
        return f"{sentence} A module does not move the {entry.kind} in a plain list or dictionary."
    if entry.kind == "tensor" and entry.name and (dropped := patcher.dropped_moves(entry.name)):
        return f"{sentence} Line {dropped[0].lineno} makes a moved copy and drops it."
    return sentence


def _cpu_only(failure: Failure) -> str:
    if "numpy" in failure.message:
        return "NumPy can only read a tensor that is on the CPU"
    if "cannot pin" in failure.message:
        return "only a tensor that is on the CPU can be pinned"
    return "this call needs it on the CPU"


def _patches(entry: Misplaced, failure: Failure, patcher: Patcher) -> Iterator[Patch]:
    name, line, wanted = entry.name, entry.line, entry.wanted
    if "cannot pin" in failure.message:
        yield from patcher.set_option("pin_memory", "False", "Do not pin data that is already on the GPU")
        yield from patcher.leave_on_cpu(line)
    elif entry.kind == "optimizer":
        yield from patcher.renew_optimizer(name) if name else ()
    elif entry.kind in ("layers", "parameters"):
        yield from patcher.register_container(name, entry.kind) if name else ()
    elif entry.kind == "module":
        yield from patcher.move_where_made(name, line, wanted)
    elif wanted == "cpu":
        yield from patcher.keep_moved_copy(name) if name else ()
        yield from patcher.copy_for_numpy() if "numpy" in failure.message else ()
        yield from patcher.move_where_used(name, wanted, detach="numpy" in failure.message)
        yield from patcher.move_collected() if "numpy" in failure.message else ()
    else:
        if entry.kind == "attribute" and name:
            yield from patcher.register_buffer(name)
        yield from patcher.keep_moved_copy(name) if name else ()
        yield from patcher.move_batch(name, line, wanted)
        # Between two cards, the tensor is usually needed on both.
        if entry.device == "cpu":
            yield from patcher.move_where_made(name, line, wanted)
        yield from patcher.move_where_used(name, wanted)
