"""Turns a recipe and a scene into patched scripts. Nothing here runs one."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from simpleeval import EvalWithCompoundTypes, InvalidExpression

from app.catalog.recipes import Action, Recipe, as_expression
from app.source.cst_edits import CannotEdit, Editor, editor_for
from app.source.parsing import parse
from workers.investigation.patches.origins import Column
from workers.investigation.patches.scene import Scene
from workers.investigation.patches.values import Value
from workers.investigation.patches.writing import respelled

_MAX_PLACES = 4
# A recipe that asks for what the scene lacks does not apply.
_DOES_NOT_APPLY = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, InvalidExpression, CannotEdit)


@dataclass(frozen=True)
class Edit:
    """`line` is the one that was changed, or that the new one is next to."""

    summary: str
    script: str
    line: int


def edits_from(recipe: Recipe, scene: Scene) -> list[Edit]:
    """The likeliest first."""
    names = dict(scene.names)
    evaluate = EvalWithCompoundTypes(names=names, functions=dict(scene.functions)).eval
    with suppress(*_DOES_NOT_APPLY):
        for name, expression in recipe.given.items():
            names[name] = evaluate(as_expression(expression))
        if evaluate(as_expression(recipe.when)):
            places = evaluate(as_expression(recipe.at))
            places = [
                each for each in (places if isinstance(places, list) else [places]) if each and each.can_be_edited
            ]
            return list(islice(_edits(recipe, scene, places, names), _MAX_PLACES))
    return []


def _edits(recipe: Recipe, scene: Scene, places: list[Value | Column], given: dict[str, Any]) -> Iterator[Edit]:
    for place in places:
        names = {**given, "it": place}
        evaluate = EvalWithCompoundTypes(names=names, functions=dict(scene.functions)).eval
        with suppress(*_DOES_NOT_APPLY):
            for name, expression in recipe.let.items():
                names[name] = evaluate(as_expression(expression))
            if evaluate(as_expression(recipe.where)):
                new, imports = respelled(evaluate(as_expression(recipe.code, is_text=True)), scene.trace.tree)
                script = _with_imports(_edited(editor_for(scene.trace.script), recipe.action, place, new), imports)
                line = place.table.line if isinstance(place, Column) else place.line
                yield Edit(evaluate(as_expression(recipe.says, is_text=True)), script, line)


def _edited(editor: Editor, action: Action, place: Value | Column, new: str) -> str:
    if isinstance(place, Column):
        statement, is_made_there = _as(ast.stmt, place.table.statement), bool(place.table.assigned_to)
        return editor.insert(statement, f"{place} = {new}", after=is_made_there)
    match action:
        case Action.WRITE:
            return editor.replace(_as(ast.AST, place), new)
        case Action.PASS:
            name, _, value = new.partition("=")
            return editor.set_keyword(_as(ast.Call, place), name, value)
        case Action.PRECEDE:
            return editor.precede(_as(ast.expr, place), new)
        case Action.BEFORE | Action.AFTER:
            return editor.insert(_as(ast.stmt, place.statement), new, after=action is Action.AFTER)
        case Action.BEGIN:
            function = _as(ast.FunctionDef, place)
            return editor.insert(function.body[ast.get_docstring(function) is not None], new, after=False)
        case Action.UNDER:
            return editor.enclose(_as(ast.stmt, place.statement), new)
        case Action.RENAME:
            return editor.rename(_as(ast.FunctionDef, place), new)


def _as(kind: type, place: Value | None) -> Any:
    if not place or not isinstance(place.node, kind):
        raise CannotEdit(f"This is no {kind.__name__}.")
    return place.node


def _with_imports(script: str, imports: list[str]) -> str:
    if not (tree := parse(script)):
        raise CannotEdit("The result is not Python.")
    if not imports:
        return script
    # Not every import is at the top, and the new code may come before the last.
    leading = []
    for statement in tree.body[ast.get_docstring(tree) is not None :]:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            break
        leading.append(statement)
    return Editor(script).insert(leading[-1] if leading else tree.body[0], "\n".join(imports), after=bool(leading))
