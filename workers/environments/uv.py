"""Calls uv, cut off from the host's configuration and unable to build anything."""

import errno
import logging
import math
import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import tomli_w
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version
from uv import find_uv_bin

from app.domain.errors import ServiceFault
from workers.environments.files import unwritable
from workers.environments.interpreters import Interpreter

_log = logging.getLogger(__name__)

_PASSED_ON = re.compile(r"(?i)(https?|all|no)_proxy|SSL_CERT_(FILE|DIR)|NETRC|HOME")
_ALWAYS = ("--no-build", "--no-sources", "--no-python-downloads", "--no-progress", "--color=never")
_ADDRESS = re.compile(r"\b(?:https?|file)://[^\s`)]+")
_ERROR = re.compile(r"^(?:error:|\s*×)", re.MULTILINE)
_LOG_FILTER = "warn,uv_resolver::resolver=debug,uv_resolver::candidate_selector=trace"
_NO_VERSIONS = re.compile(r"^TRACE Selecting candidate for (\S+) with range .* with 0 remote versions$", re.MULTILINE)
_UNREADABLE = re.compile(
    r"^WARN [^\n]*?`?([a-z0-9-]+)==([\w.!+]+)`?[^\n]*?(?:invalid|inconsistent|metadata)", re.MULTILINE
)
_DEMAND = re.compile(
    r"^DEBUG Adding (?:direct dependency|transitive dependency for \S+): ([a-z0-9-]+)(?:\[.*?\])?(?:\{.*\})?(.*)$",
    re.MULTILINE,
)
_SYSTEM_ERROR = re.compile(r"\(os error (\d+)\)")
_STALLS_PER_CALL = 10


@dataclass(frozen=True)
class Demand:
    """A requirement that uv met. `ranges` are as it prints them: `<2.1 | >=2.1+, <3`, where `2.1+` follows 2.1."""

    name: str
    ranges: str

    def admits(self, version: Version) -> bool:
        return any(specifier.contains(version, prereleases=True) for specifier in _specifiers(self.ranges))


@lru_cache(maxsize=1024)
def _specifiers(ranges: str) -> list[SpecifierSet]:
    plain = re.sub(r"<=?([\w.!]+)\+(?!\w)", r"<=\1", re.sub(r">=?([\w.!]+)\+(?!\w)", r">\1", ranges))
    try:
        return [SpecifierSet(part) for part in plain.removeprefix("*").split("|")]
    except InvalidSpecifier:
        return []


@dataclass(frozen=True)
class UvResult:
    """`error` is empty after a success, and names no address.

    uv passes in silence over the packages that it found `unlisted`, and the releases that it found `unreadable`.
    """

    error: str
    unlisted: tuple[str, ...]
    unreadable: dict[str, str]
    demands: tuple[Demand, ...]

    @property
    def explanation(self) -> str:
        text = re.split(r"\n\s*hint:", self.error.partition("cause:")[2] or self.error)[0]
        return " ".join(text.split())[:600]

    def fault(self) -> ServiceFault:
        _log.warning("uv failed: %s", self.error)
        return ServiceFault("Packages could not be fetched from the index; the service's log has the cause.")


def uv_pip(
    arguments: Sequence[str],
    interpreter: Interpreter,
    folder: Path,
    variables: Mapping[str, str],
    stall_seconds: float = 90,
    index: Mapping[str, object] | None = None,
) -> UvResult:
    """Run `uv pip` in `folder`. Addresses go in `variables` or files, as other users can read a command line."""
    # With a file of settings, uv reads no other.
    (folder / "settings.toml").write_text(tomli_w.dumps({"index": [index]} if index else {}))
    inherited = {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)}
    own = {"TMPDIR": str(folder), "UV_CACHE_DIR": str(folder / "uv"), "UV_NO_WRAP": "1", "RUST_LOG": _LOG_FILTER}
    patience = {"UV_HTTP_TIMEOUT": str(math.ceil(stall_seconds)), "UV_HTTP_RETRIES": "2"}
    try:
        done = subprocess.run(
            [
                *tether(),
                find_uv_bin(),
                "pip",
                *arguments,
                *_ALWAYS,
                "--config-file=settings.toml",
                "--python",
                str(interpreter.executable),
            ],
            cwd=folder,
            env={**inherited, **own, **patience, **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            umask=0o022,
            timeout=_STALLS_PER_CALL * stall_seconds,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ServiceFault(f"uv did not finish ({type(error).__name__}).") from error
    said = _ADDRESS.sub("the index", done.stderr)
    start = _ERROR.search(said)
    cause = (
        "" if done.returncode == 0 else said[start.start() :] if start else f"status {done.returncode}: {said[-600:]}"
    )
    demands = tuple(dict.fromkeys(Demand(*found) for found in _DEMAND.findall(said)))
    result = UvResult(cause, tuple(dict.fromkeys(_NO_VERSIONS.findall(said))), dict(_UNREADABLE.findall(said)), demands)
    system_error = _SYSTEM_ERROR.search(cause)
    if system_error and int(system_error[1]) in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
        raise unwritable(OSError(int(system_error[1]), ""))
    if system_error or (cause and not start):
        raise result.fault()
    return result


@cache
def tether() -> tuple[str, ...]:
    """Put before a command, this has the kernel end it with the service, however that ends."""
    if setpriv := shutil.which("setpriv", path=os.defpath):
        prefix = (setpriv, "--pdeathsig", "KILL", "--")
        if subprocess.run([*prefix, setpriv, "--version"], capture_output=True).returncode == 0:
            return prefix
    _log.warning("uv can outlive the service, as `setpriv` from util-linux 2.33 or newer is missing")
    return ()
