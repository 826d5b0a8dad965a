"""Derives from the shipped entries what the package ships beside them."""

from pathlib import Path
from typing import Any

from app.catalog.loading import ENTRIES, load_entry
from app.catalog.memo import digest, files_in
from app.catalog.outlines import outline_of
from app.matching.retrieval.examples import key_of_templates, templates_of


def derived_afresh() -> dict[str, dict[str, Any]]:
    """By the names of their files in the cache."""
    entries = {digest(text): load_entry(Path(path)) for path, text in files_in(ENTRIES) if path.endswith(".toml")}
    outlines = {key: outline_of(issue) for key, issue in entries.items()}
    templates = {key_of_templates(outlines[key]): templates_of(issue) for key, issue in entries.items()}
    return {"outlines": outlines, "templates": templates}
