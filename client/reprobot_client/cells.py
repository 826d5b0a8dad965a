"""Which of a session's cells a cell depends on. In doubt, a cell is kept."""

from __future__ import annotations

import ast
import re
import symtable
from dataclasses import dataclass, field
from typing import Iterator, Sequence

from reprobot_client.sources import parse

# A call that is a statement is there for its effect, unless it only shows something.
_SHOWS = re.compile(
    r"print|p?print\w*|display|len|type|repr|str|dir|help|isinstance|head|tail|describe|info|summary|sample|keys|items"
    r"|unique|value_counts|min|max|mean|sum|std|size|isna|isnull|tolist|item|plot|show|imshow|hist|scatter|bar|legend"
)
# A call whose result is used mostly has no other effect.
_CHANGES = re.compile(
    r"fit\w*|partial_fit|pop\w*|next|read|readlines?|send|setdefault|load_state_dict|to|cuda|train|eval|\w*[^_]_"
)
_FILE_NAME = re.compile(r"[\w./\\:~-]+\.[A-Za-z]\w{0,10}")
_ANY = "*"


@dataclass
class _Uses:
    """A cell `replaces` a name whatever it was, and `changes` one that it may bind or alter.

    `deferred` are the globals that its functions read when they are called. A file's name counts as a variable.
    """

    reads: set[str] = field(default_factory=set)
    replaces: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)
    deferred: set[str] = field(default_factory=set)


def needed_by_last(cells: Sequence[str]) -> list[int]:
    """The positions of the last cell and of those that it depends on. Each is Python source."""
    effects: dict[str, set[str]] = {}
    uses = [_uses_of(cell, effects) for cell in cells]
    deferred: set[str] = set()
    while True:
        needed: set[str] = set()
        kept = []
        for position in reversed(range(len(cells))):
            cell = uses[position]
            if position == len(cells) - 1 or cell.changes & needed or (_ANY in cell.changes and needed):
                kept.append(position)
                needed = (needed - cell.replaces) | cell.reads | (deferred - cell.replaces if cell.reads else set())
        found = {name for position in kept for name in uses[position].deferred}
        if found <= deferred:
            return kept[::-1]
        deferred |= found


def _uses_of(source: str, effects: dict[str, set[str]]) -> _Uses:
    """`effects` has, for each function or alias so far, the other names that a use of it may change."""
    uses = _Uses()
    for statement in getattr(parse(source), "body", ()):
        nodes = list(_run_now(statement))
        reads = {each.id for each in nodes if isinstance(each, ast.Name) and not isinstance(each.ctx, ast.Store)}
        bound, altered = set(_bound(nodes)), set(_altered(nodes))
        files = {str(each.value) for each in nodes if isinstance(each, ast.Constant) and _is_a_file(each.value)}
        called = {each.func.id for each in nodes if isinstance(each, ast.Call) and isinstance(each.func, ast.Name)}
        altered |= {other for name in altered | called for other in effects.get(name, ())}
        uses.reads |= (reads | altered | files) - uses.replaces
        uses.changes |= bound | altered | (files if _may_write(statement, nodes) else set())
        uses.replaces |= bound if _surely_binds(statement) else set()
        effects.update(_effects_of(statement))
    uses.deferred = _read_by_functions(source)
    return uses


def _run_now(node: ast.AST) -> Iterator[ast.AST]:
    """The node and those below it, without the bodies of functions."""
    yield node
    is_function = isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
    for child in ast.iter_child_nodes(node):
        yield from () if is_function and isinstance(child, ast.stmt) else _run_now(child)


def _bound(nodes: Sequence[ast.AST]) -> Iterator[str]:
    inner = {each for node in nodes if isinstance(node, ast.comprehension) for each in ast.walk(node.target)}
    inner |= {each for node in nodes if isinstance(node, ast.ClassDef) for part in node.body for each in ast.walk(part)}
    for node in (each for each in nodes if each not in inner):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]


def _surely_binds(statement: ast.stmt) -> bool:
    """`import a.b` adds to an earlier `import a.c`."""
    if isinstance(statement, ast.Import):
        return all(alias.asname or "." not in alias.name for alias in statement.names)
    return isinstance(statement, (ast.Assign, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef))


def _altered(nodes: Sequence[ast.AST]) -> Iterator[str]:
    statements = {each.value for each in nodes if isinstance(each, ast.Expr)}
    for node in nodes:
        objects: list[ast.expr] = []
        if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
            objects = [node]
        elif isinstance(node, ast.AugAssign):
            objects = [node.target]
        elif isinstance(node, ast.Call) and _has_an_effect(node, is_a_statement=node in statements):
            owner = [node.func] if isinstance(node.func, ast.Attribute) else []
            objects = [*owner, *node.args, *(each.value for each in node.keywords)]
        yield from filter(None, map(_root_of, objects))


def _has_an_effect(call: ast.Call, *, is_a_statement: bool) -> bool:
    name = _name_of(call)
    is_in_place = any(each.arg in ("inplace", "out") for each in call.keywords)
    return is_in_place or bool(_CHANGES.fullmatch(name)) or (is_a_statement and not _SHOWS.fullmatch(name))


def _may_write(statement: ast.stmt, nodes: Sequence[ast.AST]) -> bool:
    names = (_name_of(each) for each in nodes if isinstance(each, ast.Call))
    return isinstance(statement, ast.With) or any(
        re.match(r"to_|save|write|dump|open|download", each) for each in names
    )


def _name_of(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _root_of(node: ast.expr) -> str | None:
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Starred, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def _is_a_file(value: object) -> bool:
    return isinstance(value, str) and bool(_FILE_NAME.fullmatch(value))


def _effects_of(statement: ast.stmt) -> dict[str, set[str]]:
    if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef)):
        nodes = list(ast.walk(statement))
        declared = {name for each in nodes if isinstance(each, ast.Global) for name in each.names}
        local = {*_bound(nodes), *(each.arg for each in nodes if isinstance(each, ast.arg))}
        return {statement.name: declared | (set(_altered(nodes)) - local)}
    if isinstance(statement, ast.Assign):
        # A view or an alias alters what it was taken from.
        origin = _root_of(statement.value) if not isinstance(statement.value, ast.Call) else None
        names = (each.id for each in statement.targets if isinstance(each, ast.Name))
        return {name: {origin} if origin else set() for name in names}
    return {}


def _read_by_functions(source: str) -> set[str]:
    try:
        tables = list(symtable.symtable(source, "<cell>", "exec").get_children())
    except (SyntaxError, ValueError):
        return set()
    for table in tables:
        tables += table.get_children()
    return {each.get_name() for table in tables for each in table.get_symbols() if each.is_global()}
