"""Repositories of a project named `tally`, and its releases on a local index."""

import os
import subprocess
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from tests.package_index import PYTHON, LocalIndex

# It stands in for setuptools with setuptools-scm: it runs setup.py, compiles any C, and packs the package.
BACK_END = """
import os, pathlib, runpy, subprocess, sysconfig, zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    runpy.run_path("setup.py")
    version = os.environ["SETUPTOOLS_SCM_PRETEND_VERSION"]
    package = pathlib.Path("src/tally")
    (package / "_version.py").write_text(f"VERSION = {version!r}")
    for source in package.glob("*.c"):
        include = sysconfig.get_path("include")
        subprocess.run(["cc", "-shared", "-fPIC", "-I", include, source, "-o", source.with_suffix(".so")], check=True)
    wheel, info = f"tally-{version}-py3-none-any.whl", f"tally-{version}.dist-info"
    with zipfile.ZipFile(pathlib.Path(folder, wheel), "w") as packed:
        for path in package.iterdir():
            packed.write(path, f"tally/{path.name}")
        packed.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\\nName: tally\\nVersion: {version}\\n")
        packed.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        packed.writestr(f"{info}/RECORD", "")
    return wheel
"""
MODULE = "src/tally/__init__.py"
WORKS = "from tally._version import VERSION\n\n\ndef total(numbers):\n    return sum(numbers)\n"
FAILS = WORKS.replace("return sum(numbers)", "raise ValueError('cannot add up')")
SCRIPT = "import tally\n\nunused = 1\nprint(tally.total([1, 2]))\n"
ERROR = "ValueError: cannot add up"
CHANGELOG = "https://tally.example.org/changes"
FIX = f"""\
--- a/{MODULE}
+++ b/{MODULE}
@@ -4,2 +4,2 @@
 def total(numbers):
-    raise ValueError('cannot add up')
+    return sum(numbers)
"""


def post_on(version, script=SCRIPT, error=ERROR):
    return f"On Python {PYTHON} with tally=={version}:\n\n```python\n{script}```\n\n```\n{error}\n```\n"


class Repository:
    """A bare one, whose commits are an hour apart."""

    def __init__(self, folder, index, module=WORKS, **files):
        self.folder, self.index = folder / "tally.git", index
        self._time = datetime(2024, 1, 1, tzinfo=UTC)
        subprocess.run(["git", "init", "-q", "--bare", "-b", "main", self.folder], check=True)
        project = '[build-system]\nrequires = ["packer"]\nbuild-backend = "packer"\n'
        self.commit("Begin", {"pyproject.toml": project, "setup.py": "", MODULE: module, **files})

    def git(self, *arguments, given=None):
        variables = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
        command = ["git", f"--git-dir={self.folder}", *arguments]
        done = subprocess.run(command, input=given, env=variables, capture_output=True, text=True, check=True)
        return done.stdout

    def sha(self, ref="main"):
        return self.git("rev-parse", ref).strip()

    def commit(self, message, files=None, *, on="refs/heads/main", start=None, merging=None, times=1, authored=None):
        """Without `files`, each of the `times` commits changes a comment in the package."""
        exists = self.git("for-each-ref", on)
        stream = ""
        for number in range(times):
            self._time += timedelta(hours=1)
            now = int(self._time.timestamp())
            stream += f"commit {on}\nauthor A <a@example.org> {authored or now} +0000\n"
            stream += f"committer A <a@example.org> {now} +0000\n{_data(message)}"
            stream += f"from {self.sha(start or on)}\n" if not number and (start or exists) else ""
            stream += f"merge {self.sha(merging)}\n" if merging else ""
            for path, text in (files or {"src/tally/notes.py": f"# {now}\n"}).items():
                stream += f"M 100644 inline {path}\n{_data(text)}"
        self.git("fast-import", "--quiet", given=stream)
        return self.sha(on)

    def pull_request(self, number, title, files, *, merged=True):
        """Returns its merge, or else its head."""
        ref = f"refs/pull/{number}/head"
        head = self.commit("Work in progress", files, on=ref, start="main")
        self.commit("Meanwhile")
        return self.commit(f"Merge pull request #{number} from a/b\n\n{title}", files, merging=ref) if merged else head

    def release(self, version, ref="main", tag="v{}", index=None, **extra):
        """With no `tag`, it is only published."""
        if tag:
            self.git("tag", tag.format(version), ref)
        paths = self.git("ls-tree", "-r", "--name-only", ref, "src").split()
        files = {path.removeprefix("src/"): self.git("show", f"{ref}:{path}") for path in paths}
        files |= {"tally/_version.py": f"VERSION = {version!r}", **extra}
        self._time += timedelta(days=1)
        links = {"Changelog": CHANGELOG, "Funding": "https://tally.example.org/give"}
        (index or self.index).publish("tally", version, self._time.date(), files=files, links=links)

    @property
    def today(self):
        return self._time.date()


def _data(text):
    return f"data {len(text.encode())}\n{text}\n"


@pytest.fixture
def tally_index():
    with LocalIndex() as index:
        index.publish("packer", "1.0", "2020-01-01", BACK_END)
        yield index


@pytest.fixture
def create_repository(tmp_path, tally_index):
    return partial(Repository, tmp_path, tally_index)


@pytest.fixture
def unfixed(create_repository):
    """1.0 works, and 1.1 and the main branch fail."""
    repository = create_repository()
    repository.release("1.0")
    repository.commit("Refuse to add up", {MODULE: FAILS})
    repository.release("1.1")
    repository.commit("Later work")
    return repository
