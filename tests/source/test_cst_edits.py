import ast

import pytest

from app.source.cst_edits import CannotEdit, Editor
from app.source.spans import slot


def node_of(script, code, kind=ast.expr):
    nodes = (each for each in ast.walk(ast.parse(script)) if isinstance(each, kind))
    return next(each for each in nodes if ast.unparse(each) == code)


@pytest.mark.parametrize(
    ("script", "code", "template", "expected"),
    [
        ("y = a / 2  # half\n", "a / 2", "{}.float()", "y = (a / 2).float()  # half\n"),
        ("f((a + b))\n", "a + b", "g({})", "f(g(a + b))\n"),
        ("y = 3 * n\n", "n", "{} + 1", "y = 3 * (n + 1)\n"),
        ("y = 'é', n\n", "n", "{}.T", "y = 'é', n.T\n"),
        ("f((1, 2))\n", "(1, 2)", "tuple(map(int, {}))", "f(tuple(map(int, (1, 2))))\n"),
        ("if a:\n\ty = (b\n\t\t.c())\n", "b.c()", "{}.d()", "if a:\n\ty = (b\n\t\t.c().d())\n"),
        ("y = a\r\nz = b\r\n", "b", "{}.T", "y = a\r\nz = b.T\r\n"),
    ],
)
def test_replacement_has_the_parentheses_that_it_needs_and_keeps_the_rest(script, code, template, expected):
    node = node_of(script, code)
    assert Editor(script).replace(node, template.format(slot(node))) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("f()", "f(k=1)"),
        ("f(a, k=0)", "f(a, k=1)"),
        ("f(x for x in a)", "f((x for x in a), k=1)"),
        ("f(\n    a,  # one\n    b,\n)", "f(\n    a,  # one\n    b,\n    k=1,\n)"),
    ],
)
def test_keyword_is_laid_out_like_the_other_arguments(script, expected):
    assert Editor(script).set_keyword(ast.parse(script).body[0].value, "k", "1") == expected


def test_statement_is_added_at_the_depth_of_its_neighbour():
    script = "def f():\n    # why\n    a()\n"
    editor, statement = Editor(script), node_of(script, "a()", ast.stmt)
    assert editor.insert(statement, "b()", after=False) == "def f():\n    # why\n    b()\n    a()\n"
    assert editor.insert(statement, "b()", after=True) == "def f():\n    # why\n    a()\n    b()\n"
    assert editor.enclose(statement, "c()") == "def f():\n    # why\n    with c():\n        a()\n"


def test_statement_on_the_line_of_its_block_cannot_get_a_neighbour():
    with pytest.raises(CannotEdit):
        Editor("if a: b()").insert(node_of("if a: b()", "b()", ast.stmt), "c()", after=True)
