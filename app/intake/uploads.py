"""Sorts the files of one report into its text, which is read, and the files that lie beside its script."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from app.domain.errors import RefusedInput
from app.domain.program import Data, Files
from app.intake.archives import files_of_zip, path_inside
from app.intake.files import Text, original_name, source_of_file, text_of_file
from app.intake.limits import check_file_size

DATA_SUFFIXES = (
    *(".csv", ".tsv", ".json", ".jsonl", ".xml", ".ini", ".npy", ".npz", ".parquet", ".feather", ".xlsx", ".xls"),
    *(".h5", ".hdf5", ".nc", ".fits", ".mat", ".pkl", ".pt", ".pth", ".safetensors", ".sqlite", ".db", ".wav"),
)
CONFIGURATION = (
    "pyproject.toml",
    "setup.cfg",
    "pytest.ini",
    "tox.ini",
    "mypy.ini",
    ".flake8",
    ".isort.cfg",
    "ruff.toml",
)
_SEARCHED_BYTES = 2**20
_TELLING = (".py", ".ipynb", ".md", ".txt")


@dataclass(frozen=True)
class Parts:
    text: str = ""
    files: Files = ()
    notes: tuple[str, ...] = ()


def parts_of(uploads: Sequence[tuple[str, bytes]], beside: str = "") -> Parts:
    """`beside` is the rest of the report. A file that the report opens or imports keeps its name and its bytes.

    Raises `RefusedInput`, with the file's name.
    """
    named = [each for name, data in uploads for each in _unpacked(name, data, beside)]
    check_file_size(sum(len(data) for _, data, _ in named))
    told = {name: data[:_SEARCHED_BYTES].decode("latin-1") for name, data, _ in named if name.endswith(_TELLING)}
    has_modules = sum(name.endswith(".py") for name, _, _ in named) > 1
    texts: list[Text] = []
    files: dict[str, str | Data] = {}
    for given, data, was_packed in named:
        others = [beside, *(text for other, text in told.items() if other != given)]
        name = _name_in_use(given, others, [each for each, _, _ in named])
        try:
            if name.endswith(".py") and (has_modules or any(_imports(text, name) for text in others)):
                source = source_of_file(data)
                files[path_inside(name)] = source.content
                texts.append(Text("", source.notes))
            elif _is_data(name, others) or (was_packed and b"\0" in data[:1000] and not name.endswith(_TELLING)):
                files[path_inside(name)] = Data.of(data)
                texts += [text_of_file(data, name)] if name.endswith("pyproject.toml") and data.strip() else []
            elif data.strip() or not was_packed:
                texts.append(text_of_file(data, name))
        except RefusedInput as refusal:
            raise _about(given, refusal) from None
    notes = tuple(note for text in texts for note in text.notes)
    return Parts("\n\n".join(text.content for text in texts if text.content), tuple(files.items()), notes)


def _unpacked(name: str, data: bytes, beside: str) -> Iterator[tuple[str, bytes, bool]]:
    if not name.lower().endswith(".zip") or _opens(beside, name):
        yield name, data, False
        return
    try:
        yield from ((*file, True) for file in files_of_zip(data))
    except RefusedInput as refusal:
        raise _about(name, refusal) from None


def _name_in_use(name: str, others: Sequence[str], all_names: Sequence[str]) -> str:
    """`rows (1).csv` is the `rows.csv` that the script opens, unless there is such a file too."""
    original = original_name(name)
    if original == name or [original_name(each) for each in all_names].count(original) > 1:
        return name
    is_used = any(_opens(text, original) or (name.endswith(".py") and _imports(text, original)) for text in others)
    return original if is_used or posixpath.basename(original) in CONFIGURATION else name


def _about(name: str, refusal: RefusedInput) -> RefusedInput:
    return type(refusal)(f"{name[:80]}: {refusal}")


def _is_data(name: str, others: Sequence[str]) -> bool:
    if name.endswith((".py", ".ipynb")) or not any(text.strip() for text in others):
        return False
    is_known = name.lower().endswith(DATA_SUFFIXES) or posixpath.basename(name) in CONFIGURATION
    return is_known or any(_opens(text, name) for text in others)


def _opens(text: str, name: str) -> bool:
    return bool(re.search(rf"""["'/\\]{re.escape(posixpath.basename(name))}["']""", text))


def _imports(text: str, name: str) -> bool:
    module = re.escape(posixpath.basename(name).removesuffix(".py"))
    return bool(
        re.search(rf"(?m)^[ \t>]{{0,40}}(?:from|import) [\w., ]{{0,200}}?\b{module}\b|^\$ .* {module}\.py", text)
    )
