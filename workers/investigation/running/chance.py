"""Tells from a script's text whether two runs of it may differ. Pure."""

import ast
import re

from app.domain.run import Run
from app.source.parsing import parse

_CHANCE = re.compile(
    r"rand|shuffle|choice|sample|[Tt]hread|multiprocessing|concurrent|(?<![Rr]un)time|uuid|secrets"
    r"|\b(?:frozen)?set\(|hash\(|listdir|glob(?!al)"
)
# A statement that gives a generator a fixed seed, and the words that then leave nothing to chance.
_SEEDED = (
    (r"torch\.manual_seed", r"\btorch\.rand\w*|\bshuffle=True|\brandom_split\b"),
    (r"(?:np|numpy)\.random\.seed", r"\b(?:np|numpy)\.random\.(?![A-Z]|default_rng|seed\((?!\d))\w+"),
    (r"random\.seed", r"(?<![\w.])random\.(?![A-Z]|seed\((?!\d))\w+"),
)
# Calls that fill an array of a given shape, the ways in which its values could steer a script, and errors of form.
_FILLS = re.compile(r"\b(?:torch\.rand(?:n|int)?(?:_like)?|(?:np|numpy)\.random\.(?:randn?|random|normal|uniform))\(")
_STEERS = re.compile(
    r"\b(?:if(?! __name__| torch\.cuda\.is_available)|while|assert|match)\b|[<>!=]=(?! ['\"]__main__)|(?<!-)[<>]"
    r"|\b(?:int|round)\(|randint\(.{0,40}\((?:1,)?\)"
    r"|\.(?:item|tolist|bool|[gl][te]|eq|ne)\(|nonzero|unique|where|mask|bincount|one_hot|repeat|split|range\([^\d)]"
)
_ABOUT_FORM = re.compile(
    r"(?is)(?!.*(?:out of|index|assert|nan\b)).*(?:device|cuda|type|shape|size|dimension|attribute)"
)


def depends_on_chance(script: str) -> bool:
    nodes = ast.walk(tree) if (tree := parse(script)) else ()
    for seeding, settled in _SEEDED:
        if seeded := re.search(rf"(?m)^{seeding}\(\d+\)", script):
            before, after = script[: seeded.start()], script[seeded.start() :]
            script = re.sub(r"(?m)^import random$", "", before) + re.sub(settled, "", after)
    return bool(_CHANCE.search(script)) or any(isinstance(node, ast.Set | ast.SetComp) for node in nodes)


def is_about_form_alone(run: Run) -> bool:
    """Whether chance only fills arrays, while the error is about a device, a type, a shape or a name."""
    if not run.failure or not _ABOUT_FORM.match(run.failure.message) or _STEERS.search(run.script):
        return False
    return not depends_on_chance(_FILLS.sub("filled(", run.script))
