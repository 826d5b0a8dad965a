"""Reading the program's own source."""

from __future__ import annotations

import ast
import re
import tokenize
import warnings
from pathlib import Path
from typing import Iterator, Mapping


def read_source(path: Path) -> str:
    try:
        with tokenize.open(path) as file:
            return file.read()
    except (SyntaxError, UnicodeDecodeError):
        # Python could not read it either, and that is the failure to report.
        return path.read_text("utf-8", "replace")


def parse(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None


def imports_in(source: str, package: str = "") -> Iterator[str]:
    """The names of the modules that it may import, each with its parents. `package` is the one that it is in."""
    for node in ast.walk(parse(source) or ast.Pass()):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            above = package.rsplit(".", node.level - 1)[0] if node.level else ""
            names = [".".join(filter(None, [above, node.module, alias.name])) for alias in node.names]
        for parts in (name.split(".") for name in names):
            yield from (".".join(parts[:end]) for end in range(1, len(parts) + 1))


def values_at(source: str, line: int, values: Mapping[str, str]) -> dict[str, str]:
    """Those of the `values` whose code is in the statement at that line, or in its header if it has a body."""
    statements = (each for each in ast.walk(parse(source) or ast.Pass()) if isinstance(each, ast.stmt))
    around = [each for each in statements if each.lineno <= line <= (each.end_lineno or 0)]
    first = last = line
    if around:
        body = getattr(around[-1], "body", None)
        first, last = around[-1].lineno, max(line, body[0].lineno - 1 if body else around[-1].end_lineno or 0)
    text = "\n".join(source.split("\n")[first - 1 : last]).replace('"', "'")
    return {code: words for code, words in values.items() if re.search(rf"(?<![\w.]){re.escape(code)}(?!\w)", text)}
