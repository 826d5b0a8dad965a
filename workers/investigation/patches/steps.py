"""The edits that are worth a run for one failure: those of its known issues' recipes, and moves between devices."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from app.catalog.recipes import Recipe, load_recipes
from app.domain.advice import Advice
from workers.investigation.patches.scene import Scene


@dataclass(frozen=True)
class Step:
    """One edit. `summary` has the script's own line numbers, and a move between devices has no `recipe`."""

    summary: str
    script: str
    recipe: Recipe | None = None
    known_issue: str | None = None


def recipes_for(kind: str | None, advice: Advice) -> dict[str, str | None]:
    """Their names, the likeliest first, each with the known issue that selects it if that is a match."""
    selected: dict[str, str | None] = {}
    for match in (*advice.matches, *advice.related):
        for name in (name for remedy in match.remedies for name in remedy.recipes):
            selected.setdefault(name, match.id if match in advice.matches else None)
    for name, recipe in load_recipes().items():
        if kind in recipe.for_any:
            selected.setdefault(name, None)
    return selected


def steps_from(recipes: dict[str, str | None], scene: Scene) -> Iterator[Step]:
    # This loads LibCST, which most reports never need.
    from workers.investigation.patches.applying import edits_from

    for name, known_issue in recipes.items():
        recipe = load_recipes()[name]
        for edit in edits_from(recipe, scene):
            what, *remarks = re.split(r"(?<=[\w`])\. (?=[A-Z])", edit.summary, maxsplit=1)
            summary = ". ".join([f"{what} (line {edit.line})", *remarks])
            yield Step(summary, edit.script, recipe, known_issue)
