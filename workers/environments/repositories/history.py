"""A project's history: the tags of its releases, its main line, and the pull request behind a commit."""

import re
import tomllib
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property
from pathlib import Path

from packaging.version import InvalidVersion, Version

from app.domain.commit import REFERENCE, Commit
from workers.environments.repositories.git import Git, GitError, open_repository

_PULL = re.compile(
    r"(?m)\A(?:Merge pull request|Merged? PR) #(\d{1,9})|\A.*\(#(\d{1,9})\)$|^See merge request \S*!(\d{1,9})"
)
_BACKPORT_OF_PULL = re.compile(r"(?i)\bbackport(?: of)?(?: PR| pull request)? (?:gh-|#)(\d{1,9})")
_CHERRY_PICK = re.compile(r"cherry picked from commit ([0-9a-f]{7,40})")
_FORGE = re.compile(r"(?:[@/])(github\.com|gitlab\.com)[:/]([\w.-]+/[\w./-]+?)(?:\.git)?/?$")
_MAX_PICKS = 20


class History:
    def __init__(self, package: str, location: str, cache_dir: Path, *, fresh: bool = False) -> None:
        self._package = package
        self._location = location
        self.git: Git = open_repository(location, cache_dir, fresh=fresh)

    @cached_property
    def main(self) -> tuple[str, str]:
        """The default branch's name and its last commit. A checkout may be on another branch."""
        for ref in ("refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master", "HEAD"):
            if sha := self._commit_at(ref):
                [name] = self.git.lines("rev-parse", "--abbrev-ref", ref)
                return name.removeprefix("origin/"), sha
        self.git.read("rev-parse", "--git-dir")
        raise GitError("It has no commit.")

    @cached_property
    def releases(self) -> dict[Version, str]:
        """The commit of each version that has a tag, such as `1.2`, `v1.2.0`, `name-1.2` or `REL_1_2`."""
        name = re.sub(r"[-_.]", "[-_.]", self._package)
        spelling = re.compile(rf"(?i)(?:(?:{name}|release|rel|version)s?[-_/ ]?)?v?\.?(\d.*)")
        found: dict[Version, str] = {}
        for line in self.git.lines(
            "for-each-ref", "--format=%(refname:strip=2) %(objectname) %(*objectname)", "refs/tags"
        ):
            tag, *objects = line.split()
            with suppress(InvalidVersion):
                if spelled := spelling.fullmatch(tag):
                    found.setdefault(Version(re.sub(r"(?<=\d)_(?=\d)", ".", spelled[1])), objects[-1])
        return found

    def resolve(self, name: str) -> str | None:
        """A branch, a tag, a commit, or a pull request as `#123`."""
        if pull := re.fullmatch(r"#(\d{1,9})", name):
            refs = [f"refs/{each}/{pull[1]}/head" for each in ("pull", "merge-requests")]
        else:
            refs = [name, f"refs/remotes/origin/{name}"] if REFERENCE.fullmatch(name) else []
        return next(filter(None, map(self._commit_at, refs)), None)

    def line(self, older: str, newer: str) -> list[str]:
        """The first parents that lead to `newer`, oldest first, from the last one that `older` has too."""
        listed = self.git.lines("rev-list", "--first-parent", "--reverse", newer, f"^{older}")
        return [*filter(None, [self._commit_at(f"{listed[0]}^")]), *listed] if listed else []

    def merged_line(self, merge: str) -> list[str]:
        """For a merge of one branch into another, and not of a pull request: the line of the other branch."""
        parents, message = self._shown(merge, "%P").split(), self._shown(merge, "%B")
        return self.line(parents[0], parents[1]) if len(parents) == 2 and not _PULL.search(message) else []

    def base_of(self, commit: str) -> str:
        """Where it left the main line, even if it has been merged since."""
        landing = self._landing_of(commit)
        bases = self.git.lines("merge-base", commit, f"{landing}^" if landing else self.main[1])
        return bases[0]

    def main_on(self, day: date) -> str | None:
        return next(
            iter(self.git.lines("rev-list", "-1", "--first-parent", f"--until={day}T23:59:59Z", self.main[1])), None
        )

    def release_before(self, commit: str) -> str | None:
        """The newest final release that it holds."""
        held = self.git.lines(
            "for-each-ref", "--format=%(objectname) %(*objectname)", f"--merged={commit}", "refs/tags"
        )
        commits = {line.split()[-1] for line in held}
        versions = [version for version, sha in self.releases.items() if sha in commits and not version.is_prerelease]
        return str(max(versions)) if versions else None

    def time_of(self, commit: str) -> datetime:
        return datetime.fromisoformat(self._shown(commit, "%cI"))

    def describe(self, sha: str) -> Commit:
        """A backport names the pull request of the commit that it was picked from."""
        message, original = self._shown(sha, "%B"), self._original_of(sha)
        told = _BACKPORT_OF_PULL.search(message.partition("\n")[0])
        pull = int(told[1]) if told else (original and self._pull_of(original)) or self._pull_of(sha)
        first, _, rest = message.partition("\n")
        # GitHub's merges have the pull request's title below a line that says nothing else.
        subject = rest.strip().partition("\n")[0] if first.startswith("Merge pull request") and rest.strip() else first
        url = self._forge and f"{self._forge}/commit/{sha}"
        return Commit(sha, subject.replace("\0", "")[:200], self.time_of(sha).date(), pull, url, original)

    def _pull_of(self, sha: str) -> int | None:
        if found := _PULL.search(self._shown(sha, "%B")):
            return int(next(filter(None, found.groups())))
        heads = self.git.lines("for-each-ref", "--format=%(refname)", f"--points-at={sha}", "refs/pull")
        return min((int(ref.split("/")[2]) for ref in heads if ref.split("/")[2].isdecimal()), default=None)

    def _original_of(self, sha: str) -> str | None:
        """A pick keeps its author's time and its subject, where it does not name its source."""
        if sha in self._main_line:
            return None
        picks = self.git.lines("log", f"-{_MAX_PICKS}", "--no-merges", "--format=%H %at %s", sha, f"^{sha}^")
        for pick, time, subject in (line.split(" ", 2) for line in picks):
            named = _CHERRY_PICK.search(self._shown(pick, "%B"))
            alike = self.git.lines("log", f"--since=@{time}", "--format=%H %at %s", self.main[1])
            same = [line[:40] for line in alike if line[41:] == f"{time} {subject}" and line[:40] != pick]
            if source := (named and self._commit_at(named[1])) or next(iter(same), None):
                return self._landing_of(source) or source
        return None

    def _landing_of(self, sha: str) -> str | None:
        """The first commit of the main line that holds it."""
        if sha in self._main_line:
            return sha
        later = self.git.lines("rev-list", "--ancestry-path", "--topo-order", "--reverse", f"{sha}..{self.main[1]}")
        return next((each for each in later if each in self._main_line), None)

    @cached_property
    def _main_line(self) -> frozenset[str]:
        return frozenset(self.git.lines("rev-list", "--first-parent", self.main[1]))

    @cached_property
    def _forge(self) -> str | None:
        addresses = [self._location]
        with suppress(GitError):
            addresses += self.git.lines("config", "--get", "remote.origin.url")
        return next((f"https://{found[1]}/{found[2]}" for found in map(_FORGE.search, addresses) if found), None)

    def _shown(self, sha: str, fields: str) -> str:
        return "\n".join(self.git.lines("log", "-1", f"--format={fields}", sha)).strip()

    def _commit_at(self, ref: str) -> str | None:
        try:
            return self.git.lines("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")[0]
        except GitError:
            return None


def declared_name(location: str, cache_dir: Path) -> str | None:
    """The name in the main branch's `pyproject.toml`. Raises `GitError` for what is no repository."""
    history = History("", location, cache_dir)
    commit = history.main[1]
    with suppress(GitError, ValueError, LookupError, TypeError):
        return str(
            tomllib.loads(history.git.read("cat-file", "blob", f"{commit}:pyproject.toml").decode())["project"]["name"]
        )
    return None
