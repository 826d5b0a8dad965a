"""Python's parser, for code that may be anything."""

import ast
import re
import symtable
import threading
import warnings
from collections.abc import Callable
from typing import TypeVar

# A syntax tree takes several hundred times the memory of its source.
MAX_PARSED_CHARACTERS = 200_000

# The warning filters belong to the whole process.
_FILTERS = threading.Lock()
_PYTHON_2 = re.compile(
    r"""^[ \t]*(?:print +["'\w>]|exec +["'\w]|except +[\w.]+ *, *[a-z]\w* *:|raise +\w+ *,)""", re.MULTILINE
)
T = TypeVar("T")


def parse(code: str) -> ast.Module | None:
    """None for invalid or very long code, and for syntax that is newer than the service's own Python."""
    return _quietly(ast.parse, code)


def scopes_of(code: str) -> symtable.SymbolTable | None:
    return _quietly(lambda text: symtable.symtable(text, "<code>", "exec"), code)


def is_python_2(code: str) -> bool:
    return parse(code) is None and bool(_PYTHON_2.search(code))


def unexpected_indent(code: str) -> int | None:
    """The line at which the parser stops for that."""

    def line_in(text: str) -> int | None:
        try:
            ast.parse(text)
        except IndentationError as error:
            return error.lineno if error.msg == "unexpected indent" else None
        return None

    return _quietly(line_in, code)


def first_line(statement: ast.stmt) -> int:
    """That of its first decorator, if it has any."""
    return min(part.lineno for part in (statement, *getattr(statement, "decorator_list", ())))


def last_line(node: ast.stmt | ast.expr) -> int:
    return node.end_lineno or node.lineno


def without_comment(statement: str) -> str:
    tree = parse(statement)
    return (tree and len(tree.body) == 1 and ast.get_source_segment(statement, tree.body[0])) or statement


def only_defines(code: str) -> bool:
    """Whether the code has functions or classes and nothing that would call them."""
    body = tree.body if (tree := parse(code)) else []
    definitions = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    calls = (
        node for part in body if not isinstance(part, definitions) for node in ast.walk(part) if type(node) is ast.Call
    )
    return any(isinstance(part, definitions) for part in body) and next(calls, None) is None


def _quietly(read: Callable[[str], T], code: str) -> T | None:
    if len(code) > MAX_PARSED_CHARACTERS:
        return None
    with _FILTERS, warnings.catch_warnings(action="ignore"):
        try:
            return read(code)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
