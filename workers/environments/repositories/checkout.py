"""A workflow's checkout, which has one commit and no tag until the rest is fetched."""

import base64
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from workers.environments.repositories.git import SECONDS_TO_FETCH, GitError, run_git


@dataclass(frozen=True)
class Checkout:
    """The token goes only to `server`, and into no command line or file."""

    folder: Path
    server: str
    token: str = field(repr=False)

    def complete(self) -> None:
        deepen = ["--unshallow"] if (self.folder / ".git" / "shallow").exists() else []
        self._fetch(*deepen, "origin", "+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")
        # For a pull request, HEAD is its merge, which must not be taken for the main branch.
        self._git("remote", "set-head", "origin", "--auto")

    def fetch_pull(self, number: int) -> None:
        """Where there is none, the report says so."""
        with suppress(GitError):
            self._fetch("origin", f"+refs/pull/{number}/head:refs/pull/{number}/head")

    def _fetch(self, *arguments: str) -> None:
        self._git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *arguments)

    def _git(self, *arguments: str) -> None:
        header = f"http.{self.server}/.extraheader"
        credentials = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        # An empty value drops the header that the checkout may have stored, as a server refuses two.
        given = [("core.hooksPath", os.devnull), (header, ""), (header, f"Authorization: Basic {credentials}")]
        variables = {**os.environ, "GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_COUNT": str(len(given))}
        for number, (key, value) in enumerate(given):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        run_git(["git", f"--git-dir={self.folder / '.git'}", *arguments], variables, SECONDS_TO_FETCH)
