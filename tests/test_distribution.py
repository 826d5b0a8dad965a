"""The project as it is installed, away from its checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.commands import reprobot, serving
from tests.package_index import GADGET_POST

ROOT = Path(__file__).parent.parent


@pytest.fixture(params=["wheel", pytest.param("git", marks=pytest.mark.heavy)])
def installed(request, tmp_path, monkeypatch, settings_variables):
    """The variables under which commands use the installed copy. Its dependencies are this environment's."""
    if request.param == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    source = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
        subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
        [source] = tmp_path.glob("*.whl")
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--target", tmp_path / "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True, capture_output=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    where = subprocess.check_output([sys.executable, "-c", "import app; print(app.__file__)"], text=True)
    assert where.startswith(str(tmp_path))
    return settings_variables


def test_installed_copy_runs_the_main_job_and_serves_its_pages(installed):
    known = "AttributeError: 'DataFrame' object has no attribute 'append'"
    first = json.loads(reprobot("triage", "--json", "--no-run", "-", variables=installed, stdin=known).stdout)
    assert first["matches"][0]["id"] == "pandas-append-removed"
    with serving(installed) as (_, client):
        report = client.post("/reports", content=GADGET_POST).json()
        assert client.get(f"/reports/{report['id']}?wait=300").json()["fixes"][0]["verified"]
        assert "first bad 2.0.0" in client.get(report["url"]).text
