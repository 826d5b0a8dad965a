"""Writes the pieces of a patch as the reporter would have."""

import ast
import json
import math
import re
from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import Any, cast

from app.source.imports import bindings
from app.source.names import bound_names
from app.source.parsing import last_line
from app.source.spans import slot
from workers.investigation.patches.origins import upstream
from workers.investigation.patches.values import Value

_MODULE_OR_TEXT = re.compile(
    r""""(?:\\.|[^"\\])*"|(?<![\w.])((?:torch\w*|numpy|pandas|scipy|sklearn|opacus|pennylane|matplotlib|PIL|os)(?:\.\w+)+)"""
)
_ALIASES = {"numpy": "np", "pandas": "pd", "torch": "torch", "os": "os"}
_SYMBOLS: dict[type, str] = {
    ast.And: "&",
    ast.Or: "|",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
}
_SYMBOLS |= {ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=", ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_SYMBOLS |= {ast.FloorDiv: "//", ast.Pow: "**", ast.MatMult: "@"}
_DTYPES = {"float": "torch.float32", "long": "torch.long"}
_MIN_WORD = 4


def literal(value: Any) -> str:
    """A run's text reaches a patch only through this."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def symbol(operation: Value) -> str:
    return _SYMBOLS[type(getattr(operation.node, "op", None))]


def number(place: Value, wanted: int, data: Value | None = None) -> str:
    """Code for `wanted` in the place of a wrong number. `data` is what has that size, and may show why it has."""
    earlier = upstream(data) if data else []
    shape = (place.receiver.receiver if place.form == "Subscript" and place.receiver else place.receiver) or place
    if shape.is_data and shape is not place and shape.shape.count(wanted) == 1:
        return f"{shape}.shape[{shape.shape.index(wanted)}]"
    named = [each for each in earlier if each.form in ("Name", "Attribute") and each.shares_a_function_with(place)]
    for each in [*place.args * (place.form == "BinOp"), *named * (not place.assigned_to)]:
        if each.kind == "number" and each.value == wanted and each.form != "Constant" and wanted > 2:
            return str(each)
    maps = (each.shape[1:] for each in earlier if (each.ndim or 0) > 2 and math.prod(each.shape[1:]) == wanted)
    if place.operator == "Mult" and (factors := next(maps, None)):
        return " * ".join(map(str, factors))
    if place.form != "Constant" and wanted in (place.value + 1, place.value * 2):
        return f"{place} + 1" if wanted == place.value + 1 and wanted > 2 else f"{place} * 2"
    return str(int(wanted))


def converted(tensor: Value, method: str) -> str:
    """Code for the tensor after `.float()` or `.long()`. Where the reporter named a dtype, that is what changes."""
    dtype, given = _DTYPES[method], tensor.keywords.get("dtype")
    if tensor.form != "Call" or tensor.line != last_line(cast(ast.expr, tensor.node)):
        return f"{tensor}.{method}()"
    if tensor.function in ("float", "double", "half", "long", "int") and tensor.receiver and not tensor.args:
        return f"{tensor.receiver}.{method}()"
    if tensor.function in ("FloatTensor", "DoubleTensor", "LongTensor", "IntTensor") and len(tensor.args) == 1:
        return f"torch.{method.title()}Tensor({tensor.args[0]})"
    if given and given.text.startswith("torch.") and tensor.function in ("tensor", "as_tensor", "zeros", "ones"):
        keywords = (f"{name}={dtype if each is given else each}" for name, each in tensor.keywords.items())
        return f"{tensor.callee}({', '.join([*map(str, tensor.args), *keywords])})"
    return f"{tensor}.{method}()"


def closest(name: Any, names: Iterable[Any]) -> str | None:
    """The one of `names` that was surely meant: it differs in case, spacing or one letter, and in no digit."""

    def plain(text: str) -> str:
        return re.sub(r"[\W_]", "", text.lower())

    others = [each for each in set(names) if isinstance(each, str) and each != name] if isinstance(name, str) else []
    others = [each for each in others if re.findall(r"\d+", each) == re.findall(r"\d+", name)]
    for is_alike in (
        lambda each: plain(each) == plain(name),
        lambda each: _is_slip(name, each),
    ):
        if found := list(filter(is_alike, others)):
            return found[0] if len(found) == 1 else None
    return None


def _is_slip(one: str, other: str) -> bool:
    """One letter of a longer word was added, dropped, replaced or swapped with the next, and not its first."""
    words = [re.findall(r"[A-Z]?[a-z]+|[^\W_a-z]+", each) for each in (one, other)]
    differing = [(a.lower(), b.lower()) for a, b in zip(*words, strict=False) if a.lower() != b.lower()]
    if len(words[0]) != len(words[1]) or len(differing) != 1 or max(map(len, differing[0])) <= _MIN_WORD:
        return False
    start = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(*differing[0], strict=False)))
    a, b = (word[start:] for word in differing[0])
    return start > 0 and (a[1:] in (b, b[1:]) or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:]))


def condition_around(value: Value) -> Value:
    """The whole of the condition that the value is a part of."""
    while (parent := value.parent) and (
        parent.form in ("BoolOp", "Compare") or parent.operator in ("Not", "BitAnd", "BitOr")
    ):
        value = parent
    return value


def elementwise(condition: Value) -> str:
    """With `&`, `|` and `~`, and the parentheses that they need."""
    assert isinstance(condition.node, ast.expr)
    return _elementwise(condition.node)


def _elementwise(node: ast.expr) -> str:
    match node:
        case ast.BoolOp(operator, values):
            return f" {_SYMBOLS[type(operator)]} ".join(map(_operand, values))
        case ast.UnaryOp(ast.Not(), operand):
            return f"~{_operand(operand)}"
        case ast.Compare(left, operators, [*middle, last]) if middle:
            text = f"({slot(left)}"
            for comparison, each in zip(operators, middle, strict=False):
                # In `a > 1 & b < 2`, Python takes `1 & b` first.
                ends, joint, starts = each, "&", each
                if isinstance(each, ast.BinOp) and isinstance(each.op, ast.BitAnd | ast.BitOr):
                    ends, joint, starts = each.left, _SYMBOLS[type(each.op)], each.right
                text += f" {_SYMBOLS[type(comparison)]} {slot(ends)}) {joint} ({slot(starts)}"
            return f"{text} {_SYMBOLS[type(operators[-1])]} {slot(last)})"
    return slot(node)


def _operand(node: ast.expr) -> str:
    text = _elementwise(node)
    return text if text == slot(node) or isinstance(node, ast.UnaryOp) else f"({text})"


def respelled(code: str, tree: ast.Module) -> tuple[str, list[str]]:
    """The code with libraries named as the script imports them, and the imports that it still needs."""
    imported = {
        name if origin.startswith(f"{name}.") else origin: name for node in tree.body for name, origin in bindings(node)
    }
    needed: list[str] = []

    def spelling(found: re.Match[str]) -> str:
        return _spelling(found[1], imported, bound_names(tree), needed) if found[1] else found[0]

    return _MODULE_OR_TEXT.sub(spelling, code), list(dict.fromkeys(needed))


def _spelling(dotted: str, imported: Mapping[str, str], taken: set[str], needed: list[str]) -> str:
    root = dotted.partition(".")[0]
    starts = [origin for origin in imported if f"{dotted}.".startswith(f"{origin}.")]
    # Importing scikit-learn or SciPy does not import its parts.
    if origin := max(
        (each for each in starts if each != root or root not in ("sklearn", "scipy")), key=len, default=""
    ):
        return imported[origin] + dotted.removeprefix(origin)
    if root in _ALIASES:
        alias = root if _ALIASES[root] in taken else _ALIASES[root]
        needed.append(f"import {root}" + f" as {alias}" * (alias != root))
        return alias + dotted.removeprefix(root)
    module, name, rest = re.split(r"\.([A-Z]\w*|\w+$)", dotted, maxsplit=1)
    needed.append(f"from {module} import {name}")
    return name + rest
