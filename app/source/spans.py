"""Where a node of a script's tree is."""

import ast

Span = tuple[int, int, int, int]
"""The first line and column, and the last. Columns count bytes."""


def span_of(node: ast.expr | ast.stmt) -> Span:
    return node.lineno, node.col_offset, node.end_lineno or node.lineno, node.end_col_offset or 0


def slot(node: ast.expr | ast.stmt) -> str:
    """A name that stands for the node's own code, in new code that `cst_edits` is given."""
    return "__slot_{}_{}_{}_{}".format(*span_of(node))
