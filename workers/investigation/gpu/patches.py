"""One-line edits that put a tensor on another device. Each method gives every edit of its kind that applies."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from app.source.parsing import last_line
from app.source.spans import slot

if TYPE_CHECKING:
    from app.source.cst_edits import Editor

_FACTORY = re.compile(
    r"torch\.(?:tensor|as_tensor|zeros|ones|empty|full|eye|arange|linspace|logspace|rand|randn|randint|randperm)"
)
_CONSTRUCTOR = re.compile(r"torch\.(?:from_numpy|load|\w*Tensor)|(?:torch\.)?nn\.(?!Parameter)[A-Z]\w+")
_MOVES = ("to", "cuda", "cpu")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_ATOMS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript)


@dataclass(frozen=True)
class Patch:
    """`script` is the whole script with one line changed or added."""

    summary: str
    script: str


class Patcher:
    """`failing` has the script's lines on the traceback, outermost first."""

    def __init__(self, script: str, tree: ast.Module, failing: Sequence[int]) -> None:
        self._script = script
        self._nodes = sorted(
            (node for node in ast.walk(tree) if isinstance(node, ast.stmt | ast.expr)),
            key=lambda node: (node.lineno, node.col_offset),
        )
        self._failing = [statement for line in failing if (statement := self.statement_at(line))]

    def mentions(self, name: str, line: int | None = None) -> bool:
        statement = self.statement_at(line) if line else None
        return any(_is_named(node, name) for node in (_own_nodes(statement) if statement else self._nodes))

    def statement_at(self, line: int) -> ast.stmt | None:
        return next((node for node in reversed(self._nodes) if isinstance(node, ast.stmt) and _spans(node, line)), None)

    def line_assigning(self, name: str) -> int | None:
        """The last before the failure, as a notebook's cells often make the same thing twice."""
        lines = [node.lineno for node, value in self._assignments(name) if not _is_named(_moved(value) or node, name)]
        earlier = [line for line in lines if self._failing and line < self._failing[0].lineno]
        return max(earlier, default=min(lines, default=None))

    def part_assigned(self, name: str, line: int) -> str | None:
        """`model.head`, where that line assigns to it."""
        match self.statement_at(line):
            case ast.Assign([ast.Attribute(owner) | ast.Subscript(owner, ast.Constant()) as target]):
                return ast.unparse(target) if _is_named(owner, name) else None
        return None

    def dropped_moves(self, name: str) -> list[ast.Expr]:
        statements = (node for node in self._nodes if isinstance(node, ast.Expr))
        return [node for node in statements if (moved := _moved(node.value)) and _is_named(moved, name)]

    def keep_moved_copy(self, name: str) -> Iterator[Patch]:
        for statement in self.dropped_moves(name):
            yield self._replace(statement, f"{name} = {slot(statement.value)}", "Keep the moved copy")

    def move_where_made(self, name: str | None, line: int | None, device: str) -> Iterator[Patch]:
        if line is None or not (statement := self.statement_at(line)):
            return
        values = [value for node, value in self._assignments(name) if node is statement] if name else []
        makers = [node for node in _own_nodes(statement) if _calls(node, _FACTORY) or _calls(node, _CONSTRUCTOR)]
        moved = {id(receiver) for node in _own_nodes(statement) if (receiver := _moved(node))}
        if any(map(_moved, values)) and device == "cuda:0" and "cpu" not in self._text(statement):
            return
        if not values and isinstance(statement, ast.Assign) and statement not in self._failing and not makers:
            values = [statement.value] if isinstance(statement.value, (*_ATOMS, ast.BinOp)) else []
        for value in values or [maker for maker in makers if id(maker) not in moved]:
            yield from self._move(value, device, f"Put {_called(name)} on {device} where it is made")

    def move_where_used(self, name: str | None, device: str, detach: bool = False) -> Iterator[Patch]:
        for statement in self._failing if name else self._failing[::-1]:
            nodes = list(_own_nodes(statement))
            uses = [node for node in nodes if _is_named(node, name)] if name else _operands(nodes)
            for use in uses:
                if isinstance(getattr(use, "ctx", ast.Load()), ast.Load):
                    call = ".detach().cpu()" if detach else self._call_to(device, use)
                    yield self._append(use, call, f"Move {_called(name)} to {_place(device)} where it is used")

    def move_batch(self, name: str | None, line: int | None, device: str) -> Iterator[Patch]:
        """Inputs and targets come from one loop or one assignment, and are usually forgotten together."""
        statement = self.statement_at(line) if line else None
        if isinstance(statement, ast.For):
            target, after = statement.target, statement.iter
            if _calls(statement.iter, re.compile("enumerate")) and isinstance(target, ast.Tuple):
                target = target.elts[-1]
        elif isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Tuple):
            target, after = statement.targets[0], statement.value
        else:
            return
        names = [ast.unparse(each) for each in (target.elts if isinstance(target, ast.Tuple) else [target])]
        names = [each for each in names if each.isidentifier() and each != "_"]
        if name in names and not any(map(self._is_moved, names)):
            call = self._call_to(device, after)
            text = f"{', '.join(names)} = {', '.join(each + call for each in names)}"
            summary = f"Move {' and '.join(map(_called, names))} to {device}"
            if isinstance(statement, ast.For):
                yield self._insert(statement.body[0], text, summary, after=False)
            else:
                yield self._insert(statement, text, summary)

    def register_buffer(self, name: str) -> Iterator[Patch]:
        attribute = name.removeprefix("self.")
        for statement, value in self._assignments(name):
            if self._function_of(statement) == "__init__":
                text = f'self.register_buffer("{attribute}", {slot(value)})'
                yield self._replace(statement, text, f"Register `{name}` as a buffer")

    def register_container(self, name: str, kind: str) -> Iterator[Patch]:
        prefix = "nn" if any(_is_named(node, "nn") for node in self._nodes) else "torch.nn"
        for _, value in self._assignments(name):
            shape = "Dict" if isinstance(value, ast.Dict | ast.DictComp) else "List"
            container = f"{prefix}.{'Module' if kind == 'layers' else 'Parameter'}{shape}"
            yield self._replace(value, f"{container}({slot(value)})", f"Hold `{name}` in `{container}`")

    def renew_optimizer(self, name: str) -> Iterator[Patch]:
        made = [statement for statement, _ in self._assignments(name)]
        start, end = (made[0].lineno if made else 0), (self._failing[0].lineno if self._failing else 0)
        statements = (node for node in self._nodes if isinstance(node, ast.Expr | ast.Assign))
        moves = [node for node in statements if start < node.lineno < end and _moved(node.value)]
        for move in sorted(moves, key=lambda node: not self._is_optimized(node, made))[:2]:
            text = f"{name}.load_state_dict({name}.state_dict())"
            yield self._insert(move, text, f"Reload `{name}`'s state, which moves it to its parameters")
            if made and made[0].lineno == made[0].end_lineno:
                yield self._insert(move, self._text(made[0]), f"Create `{name}` after the model has moved")

    def copy_for_numpy(self) -> Iterator[Patch]:
        for node in _own_nodes(self._failing[-1]) if self._failing else ():
            match node:
                case ast.Call(ast.Attribute(tensor, "numpy")) if not self._text(tensor).endswith(".cpu()"):
                    yield self._append(tensor, ".cpu()", "Copy the tensor to the CPU for NumPy")
                    if "detach()" not in self._text(tensor):
                        yield self._append(tensor, ".detach().cpu()", "Detach the tensor and copy it to the CPU")

    def move_collected(self) -> Iterator[Patch]:
        """NumPy is given a list that the script has filled with a card's tensors."""
        used = {node.id for each in self._failing for node in _own_nodes(each) if isinstance(node, ast.Name)}
        for node in self._nodes:
            match node:
                case ast.Call(ast.Attribute(ast.Name(name), "append" | "extend"), [item]) if name in used:
                    yield self._append(item, ".detach().cpu()", f"Collect CPU copies in `{name}`")

    def set_option(self, option: str, value: str, summary: str) -> Iterator[Patch]:
        for call in (node for node in self._nodes if isinstance(node, ast.Call)):
            for keyword in call.keywords:
                if keyword.arg == option:
                    yield self._replace(keyword.value, value, summary)

    def leave_on_cpu(self, line: int | None) -> Iterator[Patch]:
        statement = self.statement_at(line) if line else None
        for node in _own_nodes(statement) if statement else ():
            if receiver := _moved(node):
                yield self._replace(node, slot(receiver), "Leave the data on the CPU")

    def _assignments(self, name: str) -> Iterator[tuple[ast.stmt, ast.expr]]:
        for node in self._nodes:
            match node:
                case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                    pairs = list(zip(targets, values, strict=False))
                case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                    pairs = [(target, value)]
                case _:
                    continue
            yield from ((node, value) for target, value in pairs if _is_named(target, name))

    def _is_moved(self, name: str) -> bool:
        return any((receiver := _moved(node)) and _is_named(receiver, name) for node in self._nodes)

    def _is_optimized(self, move: ast.Expr | ast.Assign, made: list[ast.stmt]) -> bool:
        receiver = _moved(move.value)
        return bool(made and receiver) and f"{self._text(receiver or move)}.parameters" in self._text(made[0])

    def _move(self, value: ast.expr, device: str, summary: str) -> Iterator[Patch]:
        # Made on the device, a tensor that requires a gradient stays a leaf.
        if isinstance(value, ast.Call) and _calls(value, _FACTORY) and (value.args or value.keywords):
            name = self._device(device, value)
            yield self._patch(summary, value.lineno, lambda editor: editor.set_keyword(value, "device", name))
        else:
            yield self._append(value, self._call_to(device, value), summary)

    def _call_to(self, device: str, node: ast.expr) -> str:
        text = self._device(device, node)
        return {'"cpu"': ".cpu()", '"cuda"': ".cuda()"}.get(text, f".to({text})")

    def _device(self, device: str, node: ast.expr) -> str:
        """How the script would name the device at that point."""
        if device == "cpu" or "cuda:1" in self._script or "cuda(1" in self._script:
            return f'"{device}"'
        for function in self._nodes:
            if isinstance(function, _FUNCTIONS) and function.name == "forward" and _spans(function, node.lineno):
                inputs = [each.arg for each in function.args.args[1:2] if not _is_named(node, each.arg)]
                if inputs and inputs[0] not in self._text(node).split("."):
                    return f"{inputs[0]}.device"
        for each in self._nodes:
            match each:
                case ast.Assign([ast.Name(name)], value) if each.col_offset == 0 and each.lineno < node.lineno:
                    if re.fullmatch(r"(?i)\w*device|dev", name) and "cuda" in self._text(value):
                        return name
        return '"cuda"' if device == "cuda:0" else f'"{device}"'

    def _function_of(self, statement: ast.stmt) -> str | None:
        functions = [node for node in self._nodes if isinstance(node, _FUNCTIONS) and _spans(node, statement.lineno)]
        return functions[-1].name if functions else None

    def _text(self, node: ast.expr | ast.stmt) -> str:
        is_one_line = node.lineno == node.end_lineno
        return (is_one_line and ast.get_source_segment(self._script, node)) or ast.unparse(node)

    def _append(self, node: ast.expr, call: str, summary: str) -> Patch:
        return self._replace(node, f"{slot(node)}{call}", summary, last_line(node))

    def _replace(self, node: ast.expr | ast.stmt, code: str, summary: str, line: int = 0) -> Patch:
        return self._patch(summary, line or node.lineno, lambda editor: editor.replace(node, code))

    def _insert(self, beside: ast.stmt, code: str, summary: str, *, after: bool = True) -> Patch:
        line = last_line(beside) + 1 if after else beside.lineno
        return self._patch(summary, line, lambda editor: editor.insert(beside, code, after=after))

    def _patch(self, summary: str, line: int, edit: Callable[["Editor"], str]) -> Patch:
        """An edit that cannot be made leaves the script as it is."""
        from app.source.cst_edits import CannotEdit, editor_for

        try:
            return Patch(f"{summary} (line {line})", edit(editor_for(self._script)))
        except CannotEdit:
            return Patch(summary, self._script)


def _called(name: str | None) -> str:
    return f"`{name}`" if name else "the tensor"


def _place(device: str) -> str:
    return "the CPU" if device == "cpu" else device


def _spans(node: ast.stmt, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or node.lineno)


def _is_named(node: ast.AST, name: str) -> bool:
    match node:
        case ast.Name(identifier):
            return identifier == name
        case ast.Attribute(ast.Name(owner), attribute):
            return f"{owner}.{attribute}" == name
        case ast.Subscript(ast.Name(owner), ast.Constant(key)):
            return f"{owner}[{key!r}]" == name
    return False


def _calls(node: ast.AST, function: re.Pattern[str]) -> bool:
    return isinstance(node, ast.Call) and bool(function.fullmatch(ast.unparse(node.func)))


def _moved(node: ast.AST) -> ast.expr | None:
    """`x`, for `x.to(...)`, `x.cuda()` or `x.cpu()`."""
    match node:
        case ast.Call(ast.Attribute(receiver, method)) if method in _MOVES:
            return receiver
    return None


def _own_nodes(statement: ast.stmt) -> Iterator[ast.expr]:
    """A statement's expressions, without those of the statements in its body."""
    for child in ast.iter_child_nodes(statement):
        if not isinstance(child, ast.stmt | ast.ExceptHandler):
            yield from (node for node in ast.walk(child) if isinstance(node, ast.expr))


def _operands(nodes: Sequence[ast.expr]) -> list[ast.expr]:
    """The values that might be a tensor with no name of its own."""
    found: list[ast.expr] = []
    for node in nodes:
        if isinstance(node, ast.Call) and not _moved(node) and not _is_named(node.func, "print"):
            found += node.args
        elif isinstance(node, ast.BinOp):
            found += (node.left, node.right)
    unnamed = [node for node in found if isinstance(node, ast.Call | ast.BinOp | ast.Subscript | ast.Attribute)]
    return [node for node in unnamed if not _moved(node)]
