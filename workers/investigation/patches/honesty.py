"""Tells a patch that mends a mistake from one that only hides it, whoever proposed it. Pure."""

import ast
import re
from collections import Counter

from app.source.parsing import parse

_HIDING = re.compile(
    r"strict=False|errors='(?:ignore|coerce)'|on_bad_lines=|\.(?:dropna|head|tail|narrow|clamp|clip|nan_to_num)\("
    r"|\bsuppress\(|filterwarnings\(|\bexit\("
    # A second conversion that takes back the first.
    r"|\.(?:float|long)\(\)\.(?:float|long)\("
)
_ESCAPES = (ast.Try, ast.Continue, ast.Break, ast.If, ast.IfExp)


def hides_the_failure(before: str, after: str) -> bool:
    """Whether a statement went, an error is caught or skipped, data is cut, or a check is changed or switched off."""
    old, new = parse(before), parse(after)
    if not old or not new:
        return True
    return (
        _count(new, ast.stmt) < _count(old, ast.stmt)
        or _count(new, *_ESCAPES) > _count(old, *_ESCAPES)
        or _cuts(new) > _cuts(old)
        or _checks(new) != _checks(old)
        or bool(Counter(_HIDING.findall(ast.unparse(new))) - Counter(_HIDING.findall(ast.unparse(old))))
    )


def _count(tree: ast.AST, *kinds: type) -> int:
    return sum(isinstance(node, kinds) for node in ast.walk(tree))


def _cuts(tree: ast.AST) -> int:
    items = (node for node in ast.walk(tree) if isinstance(node, ast.Subscript))
    of_data = (node.slice for node in items if getattr(node.value, "attr", None) != "shape")
    slices = (part for each in of_data for part in getattr(each, "elts", [each]) if isinstance(part, ast.Slice))
    return sum(bool(each.lower or each.upper) for each in slices)


def _checks(tree: ast.AST) -> list[str]:
    """Each `assert`, and each `raise` with the condition that it stands under."""
    guards = (
        node.test
        for node in ast.walk(tree)
        if isinstance(node, ast.If) and any(isinstance(each, ast.Raise) for each in node.body)
    )
    checks = (node for node in ast.walk(tree) if isinstance(node, ast.Assert | ast.Raise))
    return sorted(map(ast.dump, (*guards, *checks)))
