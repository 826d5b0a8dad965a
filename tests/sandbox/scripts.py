"""Small limits, and ways to find a test's script among the host's processes."""

import secrets
import time

import psutil

from workers.environments.interpreters import INTERPRETER_DIR
from workers.sandbox import Limits

MIB = 2**20
LIMITS = Limits(seconds=60, memory_bytes=256 * MIB, processes=48, disk_bytes=32 * MIB, output_bytes=16384)
# A user that no machine is likely to have, for a service that is not root.
ORDINARY_USER = 54321
PYTHON_INSIDE = f"{INTERPRETER_DIR}/bin/python"


def new_marker():
    return f"marker-{secrets.token_hex(8)}"


def scripts_marked(marker):
    """Return the sandboxed interpreters whose last argument is `marker`. Root's launcher has that argument too."""
    lines = ((process, process.info["cmdline"]) for process in psutil.process_iter(["cmdline"]))
    return [process for process, line in lines if line and (line[0], line[-1]) == (PYTHON_INSIDE, marker)]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return result
