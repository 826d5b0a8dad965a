"""From the ending of a program to its report."""

from __future__ import annotations

import os
import re
import shlex
import signal
from collections import Counter
from pathlib import Path
from typing import Iterator, Sequence

from reprobot_client.launching import Ending
from reprobot_client.machine import describe_machine, versions_of
from reprobot_client.report import Report, attachments_of, with_plain_paths
from reprobot_client.sources import imports_in, read_source, values_at

# The server takes 100 files. A package with more than this many is a library's checkout, and no part of the report.
_MAX_FILES_OF_A_PACKAGE = 60


def program_in(arguments: Sequence[str]) -> tuple[str, str]:
    """How Python's arguments start a program: `-m` and a module, `-c` and code, or an empty string and a path."""
    words = iter(arguments)
    for word in words:
        if not word.startswith("-") or word == "-":
            return "", word
        if valued := re.fullmatch(r"-[A-Za-z]*?([mcWX])(.*)", word, re.DOTALL):
            value = valued[2] or next(words, "")
            if valued[1] in "mc":
                return f"-{valued[1]}", value
    return "", "-"


def gather(arguments: Sequence[str], ending: Ending, attached: Sequence[str]) -> Report:
    way, program = program_in(arguments)
    script = Path(os.path.abspath(program)) if not way and os.path.isfile(program) else None
    notes, here = ending.notes, Path.cwd()
    found = dict(_local_files(ending, script, program if way == "-m" else "", here))
    sizes = Counter(name.partition("/")[0] for name in found)
    too_large = sorted(package for package, size in sizes.items() if size > _MAX_FILES_OF_A_PACKAGE)
    kept = {name: path for name, path in found.items() if path == script or name.partition("/")[0] not in too_large}
    sources = {**({"script.py": program} if way == "-c" else {}), **{name: read_source(kept[name]) for name in kept}}
    paths = {name: str(path) for name, path in kept.items()}

    words = (
        ["script.py"]
        if way == "-c"
        else [next(iter(kept)) if script and word == program else word for word in arguments]
    )
    file, line = notes.get("place", ("", 0))
    failing = program if file == "<string>" else read_source(Path(file)) if os.path.isfile(file) else ""
    loaded = notes.get("modules")
    imported = [*(loaded or ()), *(module for source in sources.values() for module in imports_in(source))]
    traceback = notes.get("traceback") or ending.crash
    # Before Python 3.9, a traceback has the script's path as it was typed.
    traceback = traceback.replace(f'"{program}"', f'"{script}"') if script else traceback
    remarks = [] if traceback else [f"It fails with no traceback, and {_how_it_ended(ending.status)}."]
    return Report(
        command=with_plain_paths(" ".join(["python", *(shlex.quote(word) for word in words)]), {}),
        sources=sources,
        traceback=with_plain_paths(traceback, paths),
        python=notes.get("python", ""),
        versions=versions_of(imported, loaded, notes.get("path", ())),
        machine=describe_machine(),
        values=values_at(failing, line, notes.get("values", {})),
        paths=paths,
        attachments=attachments_of(attached, here),
        remarks=remarks + [f"My local package `{name}` is left out, as it has many files." for name in too_large],
    )


def _local_files(ending: Ending, script: Path | None, module: str, here: Path) -> Iterator[tuple[str, Path]]:
    """Each with a name under which the program would import it from one folder. The script comes first."""
    notes, base = ending.notes, script.parent if script else here
    started = [script] if script else _files_of(base, [module, f"{module}.__main__"] if module else [])
    if "modules" in notes:
        # A module that failed to load is in the traceback alone.
        paths = [*started, *map(Path, map(os.path.abspath, [*notes["own"], *notes.get("files", ())]))]
    else:
        paths = _imported_by(started, base)
    # The sandbox has none of the folders that PYTHONPATH or an editable install put on the path.
    given = [Path(os.path.abspath(each)) for each in notes.get("first_path", ())]
    roots = [*given, *([here] if script and here in script.parents else []), base, *map(Path, notes.get("path", ()))]
    named: set[str] = set()
    for path in (each for each in dict.fromkeys(paths) if each == script or (each.suffix == ".py" and each.is_file())):
        root = next((each for each in roots if each in path.parents), path.parent)
        name = path.relative_to(root).as_posix()
        if name not in named:
            named.add(name)
            yield name if name.endswith(".py") else f"{name}.py", path


def _imported_by(started: Sequence[Path], base: Path) -> list[Path]:
    """For a process that died before it could tell."""
    paths = list(started)
    for path in paths:
        package = ".".join(path.parent.relative_to(base).parts)
        paths += [each for each in _files_of(base, list(imports_in(read_source(path), package))) if each not in paths]
    return paths


def _files_of(base: Path, modules: Sequence[str]) -> list[Path]:
    stems = (base.joinpath(*module.split(".")) for module in modules)
    possible = (path for stem in stems for path in (Path(f"{stem}.py"), stem / "__init__.py"))
    return list(dict.fromkeys(path for path in possible if path.is_file()))


def _how_it_ended(status: int) -> str:
    names = {-each.value: each.name for each in signal.Signals}
    return f"is killed by {names[status]}" if status in names else f"ends with exit status {status}"
