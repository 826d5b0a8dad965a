"""Puts the reporter's names into the code that advice shows, and marks those that their script lacks. Pure."""

import ast
import re
from collections import defaultdict
from dataclasses import replace

from app.domain.advice import Advice, Match
from app.domain.reading import Reading
from app.source.parsing import parse

# What the catalog calls things in its examples, and the calls that make such a thing.
_MADE_BY = {
    "df": r"DataFrame|read_(?:csv|excel|parquet|json|sql)",
    "model": r"Sequential|\w+(?:Regression|Classifier|Regressor)|SVC|(?!\w*Tokenizer)\w*Model\w*\.from_pretrained",
    "loader": r"DataLoader",
    "dataset": r"\w*Dataset|ImageFolder|load_dataset",
    "optimizer": r"SGD|Adam\w*|RMSprop",
    "criterion": r"\w+Loss",
    "scheduler": r"\w+LR|ReduceLROnPlateau",
    "tokenizer": r"\w*Tokenizer\w*\.from_pretrained",
    "device": r"torch\.device",
    "fig": r"plt\.figure",
}
_OTHERS = """x y z a b s X array tensor tensors image mask labels target output logits scores loss values value items
indices index ids path folder url file row column key data samples state checkpoint layer layers weights lengths matrix
query skip spectrum left right first second record table boxes circuit trainer axes search estimator probabilities
y_true y_pred validation_loss n_train list_of_tensors iterator height width channels"""
_EXAMPLES = {*_MADE_BY, *_OTHERS.split()}
_SPAN = re.compile(r"`([^`]+)`")
_FILE = re.compile(r"[\w.]+\.(?:keras|h5|json|py|dll)")


def in_own_names(advice: Advice, reading: Reading) -> Advice:
    """`model.eval()` becomes `net.eval()`, or `<model>.eval()`. Without a script, an example is plainly one."""
    if not reading.scripts:
        return advice
    code = reading.scripts[0].code
    used = set(re.findall(r"\w+", f"{code} {reading.failure.message if reading.failure else ''}"))
    own = _names_by_role(code)

    def renamed(text: str) -> str:
        return _SPAN.sub(lambda span: f"`{_renamed(span[1], used, own)}`", text)

    def reworded(match: Match) -> Match:
        remedies = tuple(replace(each, summary=renamed(each.summary)) for each in match.remedies)
        return replace(match, cause=renamed(match.cause), remedies=remedies)

    matches, related = (tuple(map(reworded, each)) for each in (advice.matches, advice.related))
    return replace(advice, matches=matches, related=related, hints=tuple(map(renamed, advice.hints)))


def _renamed(span: str, used: set[str], own: dict[str, str]) -> str:
    tree = parse(span) if span.isascii() and not _FILE.fullmatch(span) else None
    # A bare name is a parameter's, and a tuple of names describes a shape.
    if not tree or not tree.body or isinstance(getattr(tree.body[0], "value", None), ast.Name | ast.Tuple | ast.List):
        return span
    local = {name.id for node in ast.walk(tree) if isinstance(node, ast.comprehension) for name in _names(node.target)}
    local |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    for name in sorted(_names(tree), key=lambda node: -node.col_offset):
        if name.id in _EXAMPLES - used - local:
            span = span[: name.col_offset] + own.get(name.id, f"<{name.id}>") + span[name.end_col_offset :]
    return span


def _names(tree: ast.AST) -> list[ast.Name]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Name)]


def _names_by_role(code: str) -> dict[str, str]:
    """For each role that exactly one of the script's variables has."""
    nodes = list(ast.walk(tree)) if (tree := parse(code)) else []
    classes = (node for node in nodes if isinstance(node, ast.ClassDef))
    models = [node.name for node in classes if any(ast.unparse(base).endswith("Module") for base in node.bases)]
    found: defaultdict[str, set[str]] = defaultdict(set)
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(function)):
                called = ast.unparse(function)
                roles = [role for role, maker in _MADE_BY.items() if re.fullmatch(rf"(?:[\w.]+\.)?(?:{maker})", called)]
                for role in ["model"] if called.partition("(")[0] in models else roles:
                    found[role].add(name)
    return {role: min(names) for role, names in found.items() if len(names) == 1}
