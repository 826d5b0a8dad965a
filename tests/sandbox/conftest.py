import os
import tempfile
import textwrap
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from app.settings import Settings
from tests.sandbox import host_files, podman
from tests.sandbox.scripts import LIMITS, ORDINARY_USER, PYTHON_INSIDE
from tests.sandbox.service import Service
from workers.environments.interpreters import INTERPRETER_DIR
from workers.sandbox import Command, Mount, create_sandbox

IMAGE = "reprobot-test-sandbox"
NOT_UNDER_GVISOR = {
    "test_run_has_no_privileges": "gVisor's /proc lacks these fields",
    "test_script_cannot_kill_its_supervisor": "gVisor lets a run kill its process 1, which ends the run",
    "test_daemonised_child_dies_with_the_run": "gVisor's processes cannot be seen from the host",
    "test_run_dies_when_the_service_is_killed": "gVisor's processes cannot be seen from the host",
    "test_500_children_are_held_to_the_process_cap_though_the_script_exits_0": "gVisor does not count refused forks",
    "test_process_cap_is_reported_after_the_script_cleans_up": "gVisor's own memory runs out first",
}


@pytest.fixture(scope="session")
def open_folder():
    """A folder that every user can reach, unlike pytest's."""
    with tempfile.TemporaryDirectory(prefix="sandbox-tests-") as name:
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.fixture(scope="session")
def interpreter(open_folder):
    host_files.copy_interpreter(open_folder / "python")
    return open_folder / "python"


@contextmanager
def engine_with_image(runtime, interpreter):
    with podman.engine(runtime) as host, podman.connect(host) as client:
        client.api.import_image_from_data(host_files.image_archive(interpreter), repository=f"{IMAGE}-{runtime}")
        yield host
        client.images.remove(f"{IMAGE}-{runtime}", force=True)


@pytest.fixture(scope="session")
def runc_host(interpreter):
    with engine_with_image("runc", interpreter) as host:
        yield host


@pytest.fixture(scope="session")
def runsc_host(interpreter):
    with engine_with_image("runsc", interpreter) as host:
        yield host


@pytest.fixture(scope="session")
def unprivileged_service():
    if os.geteuid() != 0:
        pytest.skip("only root can become another user, and the other back ends already run without root")
    with closing(Service(Settings(sandbox="bubblewrap"), ORDINARY_USER)) as service:
        yield service


@pytest.fixture(
    params=["bubblewrap", "bubblewrap-unprivileged", "docker", pytest.param("gvisor", marks=pytest.mark.heavy)]
)
def back_end(request):
    if request.param == "gvisor" and (reason := NOT_UNDER_GVISOR.get(request.node.originalname)):
        pytest.skip(reason)
    return request.param


@pytest.fixture
def settings(back_end, request, monkeypatch, tmp_path):
    if back_end.startswith("bubblewrap"):
        return Settings(sandbox="bubblewrap")
    runtime = "runsc" if back_end == "gvisor" else None
    monkeypatch.setenv("DOCKER_HOST", request.getfixturevalue(f"{runtime or 'runc'}_host"))
    image = f"{IMAGE}-{runtime or 'runc'}"
    return Settings(sandbox="docker", docker_image=image, docker_runtime=runtime, cache_dir=tmp_path / "cache")


@pytest.fixture
def sandbox(back_end, settings, request):
    if back_end == "bubblewrap-unprivileged":
        return request.getfixturevalue("unprivileged_service")
    return create_sandbox(settings)


@pytest.fixture
def python(interpreter):
    """Make the command that runs a script."""

    def command(script, *arguments, mounts=(), variables=(), files=()):
        return Command(
            (PYTHON_INSIDE, "/input/script.py", *arguments),
            (Mount(interpreter, INTERPRETER_DIR), *mounts),
            {"script.py": textwrap.dedent(script).encode(), **dict(files)},
            {"LD_LIBRARY_PATH": f"{INTERPRETER_DIR}/lib", **dict(variables)},
        )

    return command


@pytest.fixture
def run(sandbox, python):
    """Run a script, with any limits changed."""
    return lambda script, *arguments, **limits: sandbox.run(python(script, *arguments), replace(LIMITS, **limits))
