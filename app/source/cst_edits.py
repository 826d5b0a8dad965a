"""Small edits to a script on LibCST, which keep its layout and comments.

Places are nodes of the script's `ast` tree. New code is text, in which `slot(node)` stands for that node's own code.
Importing LibCST takes a third of a second, so import this module only where there is something to edit.
"""

import ast
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, cast

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from app.source.spans import Span, span_of

_SLOT = re.compile(r"__slot_(\d+)_(\d+)_(\d+)_(\d+)")
_ATOMS = (cst.Name, cst.Attribute, cst.Call, cst.Subscript, cst.BaseList, cst.BaseDict, cst.BaseSet, cst.BaseString)
_BINDING = (cst.Attribute, cst.Subscript, cst.Call, cst.Await)
_OPERATIONS = (cst.BinaryOperation, cst.UnaryOperation, cst.BooleanOperation, cst.Comparison, cst.ComparisonTarget)
_STATEMENTS = (cst.SimpleStatementLine, cst.BaseCompoundStatement)
_TIGHT = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))


class CannotEdit(Exception):
    """The place is not in the script, or the new code does not fit there."""


class Editor:
    """Each method returns the whole script with one edit, and leaves the editor as it was."""

    def __init__(self, script: str) -> None:
        try:
            wrapper = MetadataWrapper(cst.parse_module(script), unsafe_skip_copy=True)
            ranges = wrapper.resolve(PositionProvider)
        except (cst.ParserSyntaxError, RecursionError) as error:
            raise CannotEdit(str(error)) from None
        self._module = wrapper.module
        lines = [*script.split("\n"), ""]

        def in_bytes(position: Any) -> tuple[int, int]:
            return position.line, len(lines[position.line - 1][: position.column].encode(errors="replace"))

        self._parents: dict[cst.CSTNode, cst.CSTNode] = {}
        self._places: list[tuple[tuple[int, int], tuple[int, int], cst.CSTNode]] = []
        waiting: list[cst.CSTNode] = [self._module]
        while waiting:
            node = waiting.pop()
            children = node.children
            self._parents.update(dict.fromkeys(children, node))
            waiting += reversed(children)
            if isinstance(node, cst.BaseExpression | cst.BaseSmallStatement | cst.BaseCompoundStatement):
                self._places.append((in_bytes(ranges[node].start), in_bytes(ranges[node].end), node))

    def replace(self, place: ast.expr | ast.stmt, code: str) -> str:
        old = self._find(place)
        if isinstance(place, ast.stmt):
            first, *others = self._parse(code, cst.parse_module).body
            if not others:
                return self._with(old, first.body[0])
            line = self._line_of(place)
            return self._with(line, cst.FlattenSentinel([line.deep_replace(old, first.body[0]), *others]))
        assert isinstance(old, cst.BaseExpression)
        new = self._parse(code, cst.parse_expression)
        # Parentheses may be all that lets the code span lines.
        if old.lpar and not _owns_its_parentheses(old) and (place.lineno != place.end_lineno or not _is_atom(new)):
            new = new.with_changes(lpar=old.lpar, rpar=old.rpar)
        return self._with(old, _fitted(new, self._parents[old]))

    def set_keyword(self, place: ast.Call, name: str, code: str) -> str:
        if given := next((each.value for each in place.keywords if each.arg == name), None):
            return self.replace(given, code)
        call = cast(cst.Call, self._find(place))
        added = cst.Arg(self._parse(code, cst.parse_expression), cst.Name(name), _TIGHT)
        return self._with(call, call.with_changes(args=_with_item(call.args, len(call.args), added)))

    def precede(self, place: ast.expr, code: str) -> str:
        """Add an argument or a list's item in front of the one at `place`."""
        item = self._parents[self._find(place)]
        if not isinstance(item, cst.Arg | cst.Element):
            raise CannotEdit("This is neither an argument nor an item.")
        owner, field = self._parents[item], "args" if isinstance(item, cst.Arg) else "elements"
        items, added = getattr(owner, field), type(item)(self._parse(code, cst.parse_expression))
        return self._with(owner, owner.with_changes(**{field: _with_item(items, items.index(item), added)}))

    def insert(self, place: ast.stmt, code: str, *, after: bool) -> str:
        """Whole statements, beside the one at `place`. Comments above that one stay above both."""
        old, new = self._line_of(place), list(self._parse(code, cst.parse_module).body)
        if after:
            return self._with(old, cst.FlattenSentinel([old, *new]))
        gap = [cst.EmptyLine(indent=False)] * isinstance(new[-1], cst.FunctionDef)
        first = new[0].with_changes(leading_lines=old.leading_lines)
        return self._with(old, cst.FlattenSentinel([first, *new[1:], old.with_changes(leading_lines=gap)]))

    def enclose(self, place: ast.stmt, code: str) -> str:
        """Put the statement under `with` and the expression."""
        old, item = self._line_of(place), cst.WithItem(self._parse(code, cst.parse_expression))
        body = cst.IndentedBlock([old.with_changes(leading_lines=[])])
        return self._with(old, cst.With([item], body, leading_lines=old.leading_lines))

    def rename(self, place: ast.FunctionDef, name: str) -> str:
        old = self._find(place)
        return self._with(old, old.with_changes(name=cst.Name(name)))

    def _find(self, place: ast.expr | ast.stmt) -> cst.CSTNode:
        return self._within(span_of(place), isinstance(place, ast.stmt))

    def _within(self, span: Span, is_statement: bool) -> cst.CSTNode:
        """The outermost, as `ast` counts a tuple's parentheses and LibCST does not."""
        for start, end, node in self._places:
            if isinstance(node, cst.BaseExpression) != is_statement and span[:2] <= start and end <= span[2:]:
                return node
        raise CannotEdit(f"Nothing is at {span}.")

    def _line_of(self, place: ast.stmt) -> Any:
        node = self._find(place)
        node = node if isinstance(node, _STATEMENTS) else self._parents[node]
        if not isinstance(node, _STATEMENTS):
            raise CannotEdit("The statement shares its line with the head of its block.")
        return node

    def _parse(self, code: str, parser: Callable[[str], cst.CSTNode]) -> Any:
        try:
            return parser(code).visit(_Filler(lambda span: self._within(span, is_statement=False)))
        except (cst.ParserSyntaxError, cst.CSTValidationError) as error:
            raise CannotEdit(str(error)) from None

    def _with(self, old: cst.CSTNode, new: Any) -> str:
        try:
            return self._module.deep_replace(old, new).code
        except (cst.CSTValidationError, TypeError, RecursionError) as error:
            raise CannotEdit(str(error)) from None


@lru_cache(maxsize=4)
def editor_for(script: str) -> Editor:
    return Editor(script)


class _Filler(cst.CSTTransformer):
    def __init__(self, find: Callable[[Span], cst.CSTNode]) -> None:
        super().__init__()
        self._find = find
        self._path: list[cst.CSTNode | None] = [None]

    def on_visit(self, node: cst.CSTNode) -> bool:
        self._path.append(node)
        return True

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        self._path.pop()
        slot = _SLOT.fullmatch(original_node.value) if isinstance(original_node, cst.Name) else None
        if not slot:
            return updated_node
        own = cast(cst.BaseExpression, self._find(cast(Span, tuple(map(int, slot.groups())))))
        if original_node.lpar:
            return own.with_changes(lpar=own.lpar or original_node.lpar, rpar=own.rpar or original_node.rpar)
        return _fitted(own if _owns_its_parentheses(own) else own.with_changes(lpar=(), rpar=()), self._path[-1])


def _fitted(node: cst.BaseExpression, parent: cst.CSTNode | None) -> cst.BaseExpression:
    """In parentheses, where the code around it would otherwise take it apart."""
    is_operand = isinstance(parent, _OPERATIONS) and not isinstance(node, cst.BaseNumber)
    if isinstance(parent, cst.Comparison | cst.ComparisonTarget | cst.BooleanOperation):
        is_operand = not isinstance(node, cst.BaseNumber | cst.BinaryOperation | cst.UnaryOperation)
    needs_them = (
        isinstance(parent, _BINDING) or is_operand or (_owns_its_parentheses(node) and not isinstance(parent, cst.For))
    )
    if needs_them and not node.lpar and not _is_atom(node):
        return node.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
    return node


def _is_atom(node: cst.BaseExpression) -> bool:
    return isinstance(node, _ATOMS)


def _owns_its_parentheses(node: cst.BaseExpression) -> bool:
    return isinstance(node, cst.Tuple | cst.GeneratorExp | cst.NamedExpr | cst.Yield)


def _with_item(args: Sequence[Any], position: int, added: Any) -> list[Any]:
    """The new one is spaced as its neighbours are, so that a call with a line for each gains one line."""
    if not args:
        return [added]
    args = [each.with_changes(value=_fitted(each.value, None)) for each in args]
    between = args[0].comma if len(args) > 1 else cst.MaybeSentinel.DEFAULT
    if isinstance(between, cst.Comma) and isinstance(between.whitespace_after, cst.ParenthesizedWhitespace):
        spacing = between.whitespace_after.with_changes(first_line=cst.TrailingWhitespace(), empty_lines=())
        between = cst.Comma(whitespace_after=spacing)
    if position < len(args):
        return [*args[:position], added.with_changes(comma=between), *args[position:]]
    last = args[-1]
    moved = added.with_changes(comma=last.comma, whitespace_after_arg=last.whitespace_after_arg)
    return [*args[:-1], last.with_changes(comma=between, whitespace_after_arg=cst.SimpleWhitespace("")), moved]
