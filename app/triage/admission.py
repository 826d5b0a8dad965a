"""The checks and the masking that a submission passes before it is read or stored."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from packaging.version import InvalidVersion, Version

from app import intake
from app.distributions import canonical_name, distribution_of, well_known
from app.domain.case import MAX_MATRIX_CELLS
from app.domain.commit import MAX_CANDIDATES, REFERENCE, is_patch
from app.domain.errors import RefusedInput, TooLarge
from app.domain.program import Data, Files
from app.domain.requirement import parse_requirement
from app.intake.archives import path_inside
from app.intake.limits import MAX_DATA_BYTES, MAX_FILES, check_file_size, check_report_size
from app.intake.masking import mask_together
from app.intake.text.bulk import without_redraws
from app.store.records import Submission
from app.store.text import storable

MAX_REQUIREMENTS = 500
_EARLIEST_REPORT = date(2010, 1, 1)
_MAX_VERSION_LENGTH = 64
_MAX_MASKED_DATA = 64 * 1024
_PYTHON = re.compile(r"([23]\.\d{1,2})(\.\d{1,3})?", re.ASCII)


def admit(submission: Submission, today: date) -> Submission:
    """Return the submission in normal form with its secrets masked, or raise RefusedInput."""
    given = (submission.text, submission.script, submission.traceback, submission.expected, submission.actual)
    check_file_size(_size(given))
    post = intake.text_of_paste(submission.text)
    outputs = map(without_redraws, given[2:])
    kept = (post.content, submission.script, *outputs, submission.command)
    files = _files(submission.files)
    check_report_size(
        _size([*kept, *(text for name, text in files.items() if isinstance(text, str) and _is_code(name))])
    )
    readable = {name: text for name, content in files.items() if (text := _as_text(name, content))}
    texts = [storable(text) for text in kept]
    checked = replace(
        submission,
        notes=tuple(dict.fromkeys(submission.notes + post.notes)),
        requirements=_requirements(submission.requirements),
        python=_python(submission.python) if submission.python else None,
        reported_at=_reported_at(submission.reported_at, today) if submission.reported_at else None,
        matrix=_matrix(submission.matrix),
        project=project_named(submission.project) if submission.project else None,
        candidates=_candidates(submission.candidates),
    )
    masked, kinds = mask_together([*(text if text.strip() else "" for text in texts), *readable.values()])
    text, script, traceback, expected, actual, command, *contents = masked
    files |= zip(readable, contents, strict=True)
    return replace(
        checked,
        text=text,
        script=script,
        traceback=traceback,
        expected=expected,
        actual=actual,
        command=command,
        files=tuple((name, _kept(name, content)) for name, content in files.items()),
        masked={**submission.masked, **kinds},
    )


def project_named(name: str) -> str:
    """Return the distribution that a name, or a well-known import name, stands for. Raises RefusedInput."""
    try:
        requirement = parse_requirement(storable(name))
    except RefusedInput:
        requirement = None
    if requirement is None or requirement.specifier or requirement.extras or ";" in name:
        raise RefusedInput(f"The project {name[:80]!r} is not a package's name. Give one such as scikit-learn.")
    known = canonical_name(requirement.name)
    return known if known in well_known() else distribution_of(name.strip()) or known


def _size(texts: Iterable[str]) -> int:
    return sum(len(text.encode(errors="surrogatepass")) for text in texts)


def _files(files: Files) -> dict[str, str | Data]:
    if len(files) > MAX_FILES:
        raise TooLarge(f"There are over {MAX_FILES} files. Send those that the script needs.")
    if sum(each.size if isinstance(each, Data) else _size([each]) for _, each in files) > MAX_DATA_BYTES:
        raise TooLarge(f"The files are over the limit of {MAX_DATA_BYTES >> 20} MB. Send a small sample of the data.")
    return {path_inside(name): content for name, content in files}


def _is_code(name: str) -> bool:
    return name.endswith(".py")


def _as_text(name: str, content: str | Data) -> str | None:
    """What is masked: code, and small UTF-8 files such as settings."""
    if isinstance(content, str):
        return storable(content) if _is_code(name) or len(content) <= _MAX_MASKED_DATA else None
    with suppress(UnicodeDecodeError):
        return content.content.decode() if content.size <= _MAX_MASKED_DATA and 0 not in content.content else None
    return None


def _kept(name: str, content: str | Data) -> str | Data:
    return content if isinstance(content, Data) or _is_code(name) else Data.of(content.encode(errors="replace"))


def _requirements(requirements: tuple[str, ...]) -> tuple[str, ...]:
    if len(requirements) > MAX_REQUIREMENTS:
        raise RefusedInput(f"There are over {MAX_REQUIREMENTS} requirements. Give those that the script needs.")
    parsed = (parse_requirement(storable(text)) for text in requirements)
    return tuple(str(replace(requirement, name=canonical_name(requirement.name))) for requirement in parsed)


def _candidates(candidates: tuple[str, ...]) -> tuple[str, ...]:
    if len(candidates) > MAX_CANDIDATES:
        raise RefusedInput(f"There are over {MAX_CANDIDATES} candidates. Ask for fewer at a time.")
    check_report_size(_size(candidates))
    kept = tuple(dict.fromkeys(storable(each if is_patch(each) else each.strip()) for each in candidates))
    if wrong := [each for each in kept if not (is_patch(each) or REFERENCE.fullmatch(each))]:
        raise RefusedInput(f"{wrong[0][:80]!r} is not a branch, a commit, a pull request such as #123, or a patch.")
    return kept


def _python(version: str) -> str:
    if not _PYTHON.fullmatch(version.strip()):
        raise RefusedInput(f"{version[:40]!r} is not a Python version. Give one such as 3.11.")
    return version.strip()


def _reported_at(day: date, today: date) -> date:
    # East of Greenwich it is tomorrow already.
    if not _EARLIEST_REPORT <= day <= today + timedelta(days=1):
        raise RefusedInput(f"The report's date, {day}, is not between {_EARLIEST_REPORT} and today.")
    return min(day, today)


def _matrix(matrix: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    if len(matrix) > MAX_MATRIX_CELLS:
        raise RefusedInput(f"The matrix names over {MAX_MATRIX_CELLS} packages. Give the fixed ones as requirements.")
    axes: dict[str, tuple[str, ...]] = {}
    for given, versions in matrix.items():
        name = _axis(given)
        if not versions:
            raise RefusedInput(f"The matrix gives no version of {name}. Give at least one, or leave it out.")
        axes[name] = tuple(dict.fromkeys([*axes.get(name, ()), *(_release(name, version) for version in versions)]))
    cells = math.prod(map(len, axes.values()))
    if cells > MAX_MATRIX_CELLS:
        raise RefusedInput(f"The matrix has {cells} combinations, and the limit is {MAX_MATRIX_CELLS}. Ask for fewer.")
    return axes


def _axis(name: str) -> str:
    requirement = parse_requirement(storable(name))
    if requirement.specifier or requirement.extras:
        raise RefusedInput(f"The matrix names {name!r}. Use `python` or a bare package name, with a list of versions.")
    return "python" if requirement.name == "python" else canonical_name(requirement.name)


def _release(name: str, version: str) -> str:
    if name == "python":
        return ".".join(_python(version).split(".")[:2])
    try:
        if len(version) <= _MAX_VERSION_LENGTH:
            return str(Version(version))
    except InvalidVersion:
        pass
    raise RefusedInput(f"The matrix gives {version[:40]!r} for {name}, which is not a version such as 2.1.4.")
