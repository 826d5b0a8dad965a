"""Times `reprobot triage` of this checkout or of an earlier commit, watching when each finding is published."""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks._reports import Boundary, Report

CHECKOUT = Path(__file__).parents[1]
_POLL_SECONDS = 0.02
_WHERE_PACKAGES_ARE = ("INDEX_URL", "TORCH_CPU_INDEX_URL", "WHEEL_DIR", "PYTHON_DIRS")


@dataclass(frozen=True)
class Timed:
    """`published` has the seconds after which each field of the findings was first seen with its final value."""

    answer: dict
    seconds: float
    published: dict[str, float]

    @property
    def boundaries(self) -> set[Boundary]:
        return boundaries_in(self.answer)


def boundaries_in(answer: dict) -> set[Boundary]:
    return {(each["package"], each["good"], each["bad"]) for each in answer["reproduction"]["boundaries"]}


def sources() -> dict[str, str]:
    """The only settings that are passed on: every other one has its default."""
    names = (f"REPROBOT_{name}" for name in _WHERE_PACKAGES_ARE)
    return {name: os.environ[name] for name in names if name in os.environ}


def export(commit: str, folder: Path) -> Path:
    folder.mkdir()
    archive = subprocess.run(["git", "archive", commit], cwd=CHECKOUT, check=True, stdout=subprocess.PIPE)
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return folder


def compile_sources(tree: Path) -> None:
    """As installing does."""
    subprocess.run([sys.executable, "-m", "compileall", "-q", "app", "reprobot", "workers"], cwd=tree, check=True)


def triage(tree: Path, report: Report, cache: Path, *, run: bool = True) -> Timed:
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile() as output:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "post.md").write_text(report.post)
        variables = {name: value for name, value in os.environ.items() if not name.startswith("REPROBOT_")} | sources()
        variables |= {"REPROBOT_CACHE_DIR": str(cache), "REPROBOT_DATA_DIR": name, "TMPDIR": name}
        command = [sys.executable, "-m", "reprobot", "triage", "--json", *([] if run else ["--no-run"]), "post.md"]
        logs = run and tree == CHECKOUT
        streams = {"stdout": output, "stderr": subprocess.PIPE if logs else None}
        variables["PYTHONPATH"] = str(tree)
        started = time.perf_counter()
        with subprocess.Popen([*command, *["--verbose"] * logs], cwd=folder, env=variables, **streams) as process:
            seen = _read_log(process) if logs else _watch(process, folder) if run else {}
        seconds = time.perf_counter() - started
        if process.returncode:
            sys.exit(f"{report.name}: triage in {tree} ended with status {process.returncode}.")
        output.seek(0)
        return Timed(json.load(output), seconds, {field: moment - started for field, moment in seen.items()})


def _read_log(process: subprocess.Popen) -> dict[str, float]:
    changed: dict[str, float] = {}
    for line in map(bytes.decode, process.stderr):
        changed |= dict.fromkeys(line.partition("DEBUG: Published: ")[2].split(), time.perf_counter())
        if not line.startswith("DEBUG"):
            sys.stderr.write(line)
    return changed


def _watch(process: subprocess.Popen, folder: Path) -> dict[str, float]:
    """The earlier commit logs no findings. Read its temporary database, as its own display does, until it has ended."""
    latest: dict[str, object] = {}
    changed: dict[str, float] = {}
    with ExitStack() as stack:
        database, ended = None, False
        while not ended:
            time.sleep(_POLL_SECONDS)
            ended = process.poll() is not None
            # One connection that opens after the writer's, and stays open, creates no files in the command's way.
            with suppress(sqlite3.OperationalError):
                if database is None and (log := next(folder.glob("reprobot-*/reprobot.db-shm"), None)):
                    address = f"{log.with_suffix('.db').as_uri()}?mode=ro"
                    database = stack.enter_context(closing(sqlite3.connect(address, uri=True)))
                for (stored,) in database.execute("SELECT findings FROM reports").fetchall() if database else ():
                    findings = json.loads(stored)["value"]
                    changed |= {name: time.perf_counter() for name in findings if findings[name] != latest.get(name)}
                    latest = findings
    return changed
