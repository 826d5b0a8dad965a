"""The versions of the packages that a program uses, and the machine that it runs on."""

from __future__ import annotations

import platform
import re
import subprocess
from collections import defaultdict
from importlib import metadata
from typing import Collection, Iterable, Sequence

_NAME = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)
_VERSION = re.compile(r"\d+(\.\d+)*((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?(\+[a-z0-9]+(\.[a-z0-9]+)*)?", re.ASCII)


def versions_of(imported: Iterable[str], loaded: Collection[str] | None, path: Sequence[str]) -> dict[str, str]:
    """The distributions of the `imported` modules, and those that they require.

    Where it is known which modules were `loaded`, a requirement counts only if it was, optional or not.
    """
    installed: dict[str, metadata.Distribution] = {}
    providers = defaultdict(set)
    for distribution in metadata.distributions(path=list(path)):
        name = _normal(distribution.metadata["Name"] or "")
        if name and installed.setdefault(name, distribution) is distribution:
            for module in _modules_of(distribution):
                providers[module].add(name)

    def providing(modules: Iterable[str]) -> set[str]:
        return {name for module in modules for name in providers[module.partition(".")[0]]}

    possible = set(installed) if loaded is None else providing(loaded)
    waiting, found = providing(imported), {}
    while waiting:
        name = waiting.pop()
        found[name] = installed[name].version
        required = (each for each in installed[name].requires or () if loaded is not None or "extra" not in each)
        waiting |= set(map(_normal, required)) & possible - set(found)
    return {name: version for name, version in sorted(found.items()) if _VERSION.fullmatch(version or "")}


def _modules_of(distribution: metadata.Distribution) -> set[str]:
    paths = (line.partition(",")[0] for line in (distribution.read_text("RECORD") or "").splitlines())
    recorded = {re.split(r"[/.]", path)[0] for path in paths if path.endswith((".py", ".so", ".pyd"))}
    return recorded - {""} or set((distribution.read_text("top_level.txt") or "").split())


def _normal(requirement: str) -> str:
    name = _NAME.match(requirement)
    return re.sub(r"[-_.]+", "-", name[0]).lower() if name else ""


def describe_machine() -> list[str]:
    return [f"OS: {platform.platform()}", *_cards()]


def _cards() -> list[str]:
    command = ["nvidia-smi", "--query-gpu=name,memory.total,driver_version", "--format=csv,noheader"]
    try:
        listed = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=20, check=True)
    except (OSError, subprocess.SubprocessError):
        return ["GPU: no NVIDIA card was found"]
    cards = (line.rpartition(", ") for line in listed.stdout.splitlines())
    return [f"GPU {number}: {card}, driver {driver}" for number, (card, _, driver) in enumerate(cards)]
