"""From the options of a command to settings and a submission."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from datetime import date
from pathlib import Path

from app import intake
from app.domain.commit import is_patch
from app.domain.errors import RefusedInput
from app.intake.files import source_of_file
from app.settings import Settings
from app.store.records import Submission
from app.triage.admission import project_named


def options_of(
    run: bool,
    reported_at: date | None,
    project: str | None,
    releases: Sequence[str],
    command: str = "",
    candidates: Sequence[str] = (),
) -> Submission:
    """Return the fields that every file is submitted with."""
    matrix: dict[str, tuple[str, ...]] = {}
    for release in releases:
        name, pinned, version = (part.strip() for part in release.partition("=="))
        if not pinned:
            raise RefusedInput(f"--try takes a name and a version, such as pandas==2.2.0, not {release[:80]!r}.")
        matrix[name] = (*matrix.get(name, ()), version)
    tested = tuple(map(_candidate, candidates))
    return Submission(
        reported_at=reported_at, matrix=matrix, run=run, project=project, command=command, candidates=tested
    )


def with_repository(settings: Settings, location: str, project: str | None) -> tuple[Settings, str]:
    """Also returns the project. Without one, that is what the repository's `pyproject.toml` or its address names."""
    from workers.environments.repositories.git import GitError
    from workers.environments.repositories.history import declared_name

    try:
        declared = declared_name(location, settings.cache_dir)
    except GitError as error:
        raise RefusedInput(f"--repository cannot be used. {error}") from None
    last = re.split(r"[/:]", os.path.abspath(location) if os.path.isdir(location) else location.rstrip("/"))[-1]
    name = project_named(project or declared or last.removesuffix(".git"))
    return settings.model_copy(update={"repositories": {**settings.repositories, name: location}}), name


def about_project(settings: Settings, project: str | None, repository: str | None) -> tuple[Settings, str | None]:
    """For strangers' posts about the operator's own project, which they may install even if it is little known."""
    if repository:
        settings, project = with_repository(settings, repository, project)
    if not project:
        return settings, None
    project = project_named(project)
    return settings.model_copy(update={"open_packages": (*settings.open_packages, project)}), project


def _candidate(given: str) -> str:
    if not os.path.isfile(given) and not given.endswith((".patch", ".diff")):
        return given
    if not is_patch(text := source_of_file(read_file(given)).content):
        raise RefusedInput(f"{Path(given).name[:80]}: It is not a patch. Make one with `git diff`.")
    return text


def read_file(name: str) -> bytes:
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as file:
            # One byte over the limit is enough to be refused for it.
            return file.read(intake.MAX_FILE_BYTES + 1)
    except OSError as error:
        raise RefusedInput(f"{Path(name).name[:80]}: It cannot be read: {error.strerror}.") from None
