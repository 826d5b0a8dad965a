"""Reads a git repository on the host. Nothing is checked out, so no hook, filter or submodule ever runs."""

import hashlib
import os
import re
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from app.domain.errors import ServiceFault
from workers.environments.files import exclusive, make_folder, scratch

_FRESH_SECONDS = 600
_SECONDS_TO_READ = 120
SECONDS_TO_FETCH = 1800
_ADDRESS = re.compile(r"\w+://|[\w.-]+@[\w.-]+:")
_FOR_READING = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_NO_LAZY_FETCH": "1"}
_INERT = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
)


class GitError(Exception):
    """The message is git's last line."""


@dataclass(frozen=True)
class Entry:
    mode: str
    blob: str


@dataclass(frozen=True)
class Git:
    folder: Path
    variables: Mapping[str, str] = field(default_factory=dict)

    def read(self, *arguments: str, given: bytes = b"") -> bytes:
        command = ["git", f"--git-dir={self.folder}", *(part for each in _INERT for part in ("-c", each)), *arguments]
        variables = {"PATH": os.environ.get("PATH", os.defpath), **_FOR_READING, **self.variables}
        return run_git(command, variables, _SECONDS_TO_READ, given)

    def lines(self, *arguments: str) -> list[str]:
        return self.read(*arguments).decode(errors="replace").split("\n")[:-1]

    def tree(self, commit: str) -> dict[str, Entry]:
        """Its files by their paths, without submodules."""
        listed = (each.partition("\t") for each in os.fsdecode(self.read("ls-tree", "-rz", commit)).split("\0") if each)
        return {path: Entry(about.split()[0], about.split()[2]) for about, _, path in listed if " blob " in about}

    def contents(self, entries: Sequence[Entry]) -> Iterator[bytes]:
        output, start = (
            self.read("cat-file", "--batch", given="".join(f"{each.blob}\n" for each in entries).encode()),
            0,
        )
        for _ in entries:
            header_end = output.index(b"\n", start)
            size = output[start:header_end].rpartition(b" ")[2]
            if not size.isdigit():
                raise GitError("The repository lacks some of its files, as a partial clone does.")
            start = header_end + int(size) + 2
            yield output[header_end + 1 : start - 1]

    @contextmanager
    def patched(self, commit: str, patch: str, cache_dir: Path) -> Iterator[tuple["Git", str]]:
        """The commit's tree with the patch. What that writes goes into a scratch folder, and not the repository."""
        [objects] = self.lines("rev-parse", "--path-format=absolute", "--git-path", "objects")
        with scratch(cache_dir) as folder:
            variables = {"GIT_INDEX_FILE": str(folder / "index"), "GIT_ALTERNATE_OBJECT_DIRECTORIES": objects}
            apart = replace(self, variables={**variables, "GIT_OBJECT_DIRECTORY": str(make_folder(folder / "objects"))})
            apart.read("read-tree", commit)
            apart.read("apply", "--cached", "--ignore-whitespace", given=f"{patch.rstrip(chr(10))}\n".encode())
            yield apart, apart.lines("write-tree")[0]


def open_repository(location: str, cache_dir: Path, *, fresh: bool = False) -> Git:
    """A folder is read as it is. An address is mirrored in the cache, with its pull requests.

    The mirror is fetched when it is stale, or is wanted `fresh`.
    """
    if not _ADDRESS.match(location):
        folder = Path(location).expanduser().absolute()
        return Git(folder / ".git" if (folder / ".git").exists() else folder)
    name = hashlib.sha256(location.encode()).hexdigest()[:24]
    mirror = make_folder(cache_dir / "repositories") / name
    with exclusive(cache_dir, f"repository/{name}"):
        stamp = mirror / "fetched"
        if fresh or not stamp.exists() or time.time() - stamp.stat().st_mtime > _FRESH_SECONDS:
            _fetch(location, mirror)
            stamp.touch()
    return Git(mirror)


def _fetch(address: str, mirror: Path) -> None:
    """The address may hold a password, so it is in no command line, file or message."""
    remote = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "remote.origin.url", "GIT_CONFIG_VALUE_0": address}
    variables, git = {**os.environ, **remote, "GIT_TERMINAL_PROMPT": "0"}, ["git", f"--git-dir={mirror}"]
    wanted = [f"+refs/{each}:refs/{each}" for each in ("heads/*", "tags/*", "pull/*/head", "merge-requests/*/head")]
    try:
        run_git(["git", "init", "--quiet", "--bare", "--template=", str(mirror)], variables, _SECONDS_TO_READ)
        mirror.chmod(0o700)
        run_git([*git, "fetch", "--prune", "--no-write-fetch-head", "origin", *wanted], variables, SECONDS_TO_FETCH)
        head = run_git([*git, "ls-remote", "--symref", "origin", "HEAD"], variables, _SECONDS_TO_READ)
        if branch := re.match(rb"ref: (refs/heads/\S+)", head):
            run_git([*git, "symbolic-ref", "HEAD", os.fsdecode(branch[1])], variables, _SECONDS_TO_READ)
    except GitError:
        raise GitError("It could not be fetched. Check its address, and that the service may read it.") from None


def run_git(command: list[str], variables: Mapping[str, str], seconds: float, given: bytes = b"") -> bytes:
    try:
        done = subprocess.run(command, input=given, env=variables, capture_output=True, timeout=seconds)
    except FileNotFoundError:
        raise ServiceFault("git is not installed, and a repository needs it.") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git gave no answer in {seconds} seconds.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().split("\n")[-1]
        is_no_repository = "not a git repository" in said
        raise GitError("It is not a git repository." if is_no_repository else re.sub(r"^(?:fatal|error): ", "", said))
    return done.stdout
