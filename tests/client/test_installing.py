"""The client in an empty environment of the oldest Python that it supports."""

import shutil
import subprocess
import sys

import pytest

from app.settings import Settings
from tests.client.conftest import CLIENT
from workers.environments.interpreters import find_interpreters


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_alone_and_reports_a_failure(source, tmp_path, server, monkeypatch):
    pythons = find_interpreters(Settings(pythons=("3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14")))
    run(next(iter(pythons.values())).executable, "-m", "venv", "--without-pip", tmp_path / "venv", check=True)
    clone, wheels = tmp_path / "clone", tmp_path / "wheels"
    shutil.copytree(CLIENT, clone / "client", ignore=shutil.ignore_patterns("__pycache__"))
    for words in ("init -q", "add .", "-c user.name=A -c user.email=a@example.org commit -qm Begin"):
        run("git", "-C", clone, *words.split(), check=True)
    # It is built with this environment's hatchling, so that the test needs no index.
    given = f"git+{clone.as_uri()}#subdirectory=client" if source == "git" else clone / "client"
    run(sys.executable, "-m", "pip", "wheel", "--no-index", "--no-build-isolation", "-w", wheels, given, check=True)
    uv = [sys.executable, "-m", "uv", "pip", "install", "--no-index", "--no-cache", "--python", tmp_path / "venv"]
    run(*uv, *wheels.iterdir(), check=True)
    installed = {path.name for path in tmp_path.glob("venv/lib/*/site-packages/*")}
    assert installed == {"reprobot_client", "reprobot_client-0.1.0.dist-info"}

    (tmp_path / "main.py").write_text("print(int('twelve'))\n")
    for name, value in {"XDG_STATE_HOME": str(tmp_path), "no_proxy": "*", "REPROBOT_URL": server.address}.items():
        monkeypatch.setenv(name, value)
    done = run(tmp_path / "venv/bin/repro", "--yes", "main.py", cwd=tmp_path)
    assert done.returncode == 1
    assert f"Python {next(iter(pythons))}." in done.stderr
    assert "**Reproduced" in done.stderr
    assert run(tmp_path / "venv/bin/python", "-c", "import reprobot_client.notebook").returncode == 0
