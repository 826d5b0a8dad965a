"""Rewrites a script's tree so that each expression reports its value. Lines and columns stay as they were."""

from __future__ import annotations

import ast
from typing import Any, Iterator, Tuple

RECORDER = "_reprobot_recorder"

Path = Tuple[int, ...]
Slot = Tuple[int, str]
"""A variable: the number of its scope, and its name."""

# A data set that is read in another process would not be seen.
_NEEDS_WORKERS = {"prefetch_factor", "persistent_workers", "multiprocessing_context", "timeout"}
_UNTOUCHED = ("annotation", "returns", "decorator_list", "bases", "pattern", "format_spec", "type_params")
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Site:
    """An expression or a statement of the script.

    `parts` are the sites directly within it. `binds` are the variables that get its value, each with the way into
    that value if it is unpacked. `slots` are the variables that a name may stand for, the nearest first.
    The last site to be evaluated in `owner.name = value` or `owner[key] = value` has those three as `stores`.
    """

    def __init__(self, number: int, node: Any, parent: Site | None) -> None:
        self.number = number
        self.node = node
        self.parent = parent
        self.parts: list[Site] = []
        self.binds: list[tuple[Slot, Path]] = []
        self.slots: list[Slot] = []
        self.stores: tuple[Site, Site | str | None, Site] | None = None
        self.is_returned = False
        if parent:
            parent.parts.append(self)

    @property
    def span(self) -> list[int]:
        node = self.node
        return [node.lineno, node.col_offset, node.end_lineno, node.end_col_offset]

    @property
    def statement(self) -> Site:
        return self.parent.statement if self.parent else self

    def part(self, node: ast.AST | None) -> Site | None:
        return next((each for each in self.parts if each.node is node), None)


class Function:
    """One of the script's functions. `defaults` has the site of each default value."""

    def __init__(self, scope: int, parameters: list[str], defaults: dict[str, Site]) -> None:
        self.scope = scope
        self.parameters = parameters
        self.defaults = defaults


class Instrumenter:
    """Each site keeps its node of `plain`, a second tree of the same source, which is left as it is."""

    def __init__(self) -> None:
        self.sites: list[Site] = []
        self.functions: list[Function] = []
        self._scopes = [0]
        self._scope_count = 0

    def rewrite(self, source: str, path: str) -> ast.Module:
        tree, plain = ast.parse(source, path), ast.parse(source, path)
        tree.body = self._block(tree.body, plain.body)
        return ast.fix_missing_locations(tree)

    def _block(self, statements: list[Any], plain: list[Any]) -> list[Any]:
        return [new for pair in zip(statements, plain) for new in self._statement(*pair)]

    def _statement(self, node: Any, plain: Any) -> Iterator[Any]:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            yield node
            return
        site = self._site(plain, None)
        if isinstance(node, ast.AugAssign) and _is_dotted(node.target):
            yield from self._in_place(node, plain, site)
            return
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            self._function(node, plain, site)
        elif isinstance(node, ast.ClassDef):
            self._enter()
            node.body = self._block(node.body, plain.body)
            self._scopes.pop()
        else:
            self._children(node, plain, site)
            self._note_bindings(node, plain, site)
        yield node

    def _function(self, node: Any, plain: Any, site: Site) -> None:
        self._children(node.args, plain.args, site)
        given = plain.args
        positional = [each.arg for each in (*given.posonlyargs, *given.args)]
        keywords = [each.arg for each in given.kwonlyargs]
        defaults = [*zip(positional[::-1], given.defaults[::-1]), *zip(keywords, given.kw_defaults)]
        found = {name: site.part(value) for name, value in defaults}
        self._enter()
        names = [*positional, *keywords]
        self.functions.append(Function(self._scopes[-1], names, {name: each for name, each in found.items() if each}))
        values = [ast.Name(name, ast.Load()) for name in names]
        entering = ast.copy_location(ast.Expr(_call("enters", len(self.functions) - 1, node, *values)), node)
        node.body = self._block(node.body, plain.body)
        node.body.insert(int(ast.get_docstring(plain) is not None), entering)
        self._scopes.pop()

    def _in_place(self, node: Any, plain: Any, site: Site) -> Iterator[Any]:
        """The target is read before and after, as the statement itself gives no value."""
        target = self._site(plain.target, site)
        target.slots = self._slots(plain.target)
        site.binds = [(slot, ()) for slot in target.slots[:1]]
        node.value = self._expression(node.value, plain.value, site)
        yield ast.copy_location(ast.Expr(_call("saw", target.number, node, _loading(plain.target))), node)
        yield node
        yield ast.copy_location(ast.Expr(_call("saw", site.number, node, _loading(plain.target))), node)

    def _note_bindings(self, node: Any, plain: Any, site: Site) -> None:
        value = site.part(getattr(plain, "value", None))
        if isinstance(node, ast.Return) and value:
            value.is_returned = True
        elif isinstance(node, ast.For):
            self._iterate(node, plain, site)
        elif isinstance(node, (ast.Assign, ast.AnnAssign)) and value:
            for target in plain.targets if isinstance(node, ast.Assign) else [plain.target]:
                self._bind(target, value, site)

    def _bind(self, target: Any, value: Site, statement: Site) -> None:
        if isinstance(target, (ast.Tuple, ast.List)) and isinstance(value.node, (ast.Tuple, ast.List)):
            for each, part in zip(target.elts, value.parts):
                self._bind(each, part, statement)
        elif isinstance(target, (ast.Attribute, ast.Subscript)):
            owner, key = statement.part(target.value), statement.part(index_of(target))
            if owner:
                (key or owner).stores = (owner, key or getattr(target, "attr", None), value)
        else:
            value.binds += [((self._scopes[-1], name), path) for name, path in _names_in(target)]
            for each in getattr(target, "elts", ()):
                if isinstance(each, (ast.Attribute, ast.Subscript)):
                    self._bind(each, value, statement)

    def _iterate(self, node: Any, plain: Any, parent: Site) -> None:
        """The target stands for each item."""
        iterable = parent.part(plain.iter)
        if iterable and not getattr(node, "is_async", False):
            item = self._site(plain.target, None)
            item.parts = [iterable]
            item.binds = [((self._scopes[-1], name), path) for name, path in _names_in(plain.target)]
            node.iter = _call("items", item.number, node.iter, node.iter)

    def _children(self, node: Any, plain: Any, site: Site) -> None:
        for field, value in ast.iter_fields(node):
            other = getattr(plain, field)
            if field in _UNTOUCHED or not value:
                continue
            if isinstance(value, list) and isinstance(value[0], ast.stmt):
                setattr(node, field, self._block(value, other))
            elif isinstance(value, list):
                setattr(node, field, [self._expression(each, twin, site) for each, twin in zip(value, other)])
            else:
                setattr(node, field, self._expression(value, other, site))

    def _expression(self, node: Any, plain: Any, parent: Site) -> Any:
        if not isinstance(node, ast.AST):
            return node
        if isinstance(node, ast.JoinedStr):
            for each, twin in zip(node.values, plain.values):
                if isinstance(each, ast.FormattedValue):
                    self._children(each, twin, parent)
            return node
        if not _gives_a_value(node):
            self._children(node, plain, parent)
            if isinstance(node, ast.comprehension):
                self._iterate(node, plain, parent)
            return node
        site = self._site(plain, parent)
        site.slots = self._slots(plain)
        if isinstance(node, _COMPREHENSIONS):
            self._enter()
        self._children(node, plain, site)
        if isinstance(node, _COMPREHENSIONS):
            self._scopes.pop()
        if isinstance(node, ast.Call):
            _load_in_this_process(node, plain.func)
        if isinstance(node, ast.Lambda):
            for part in site.parts:
                part.is_returned = part.node is plain.body
        return _call("saw", site.number, node, node)

    def _site(self, node: Any, parent: Site | None) -> Site:
        self.sites.append(Site(len(self.sites), node, parent))
        return self.sites[-1]

    def _slots(self, node: Any) -> list[Slot]:
        return [(scope, node.id) for scope in reversed(self._scopes)] if isinstance(node, ast.Name) else []

    def _enter(self) -> None:
        self._scope_count += 1
        self._scopes.append(self._scope_count)


def _call(method: str, number: int, place: Any, *values: Any) -> ast.Call:
    call = ast.Call(ast.Attribute(ast.Name(RECORDER, ast.Load()), method, ast.Load()), [ast.Constant(number)], [])
    for node in ast.walk(call):
        # From Python 3.11, a call of a method counts as being on the line where the method's name ends.
        vars(node).update(lineno=place.lineno, end_lineno=place.lineno, col_offset=0, end_col_offset=0)
    call.args += values
    return call


def _gives_a_value(node: ast.AST) -> bool:
    """Slices and starred values cannot stand as the argument of a call."""
    if not isinstance(node, ast.expr) or isinstance(node, (ast.Starred, ast.Slice)):
        return False
    if isinstance(node, ast.Tuple) and any(isinstance(each, ast.Slice) for each in node.elts):
        return False
    return isinstance(getattr(node, "ctx", ast.Load()), ast.Load)


def index_of(node: Any) -> Any:
    index = getattr(node, "slice", None)
    # Python 3.8 wraps it.
    return index.value if type(index).__name__ == "Index" else index  # type: ignore[union-attr]


def _is_dotted(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) or (isinstance(node, ast.Attribute) and _is_dotted(node.value))


def _loading(node: Any) -> ast.expr:
    if isinstance(node, ast.Name):
        return ast.Name(node.id, ast.Load())
    return ast.Attribute(_loading(node.value), node.attr, ast.Load())


def _names_in(target: Any, path: Path = ()) -> Iterator[tuple[str, Path]]:
    if isinstance(target, ast.Name):
        yield target.id, path
    for index, each in enumerate(getattr(target, "elts", ())):
        yield from _names_in(each, (*path, index))


def _load_in_this_process(call: ast.Call, function: ast.expr) -> None:
    name = getattr(function, "attr", None) or getattr(function, "id", None)
    if name == "DataLoader" and not _NEEDS_WORKERS & {each.arg for each in call.keywords}:
        for keyword in call.keywords:
            if keyword.arg == "num_workers":
                keyword.value = ast.Constant(0)
