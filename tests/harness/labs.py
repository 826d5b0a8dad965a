"""The real sandbox, with this virtual environment's packages mounted in it."""

import json
from dataclasses import replace

from app.domain.program import Program
from app.settings import Settings
from tests.sandbox.host_files import SITE_PACKAGES
from tests.sandbox.scripts import PYTHON_INSIDE
from workers.environments.interpreters import INTERPRETER_DIR
from workers.lab.inputs import inputs_for
from workers.lab.records import RESULT_BYTES
from workers.sandbox import Command, Mount, create_sandbox, limits_from


def command_for(interpreter, script, *arguments, packages=SITE_PACKAGES, seconds=600):
    return Command(
        (PYTHON_INSIDE, "/input/harness.zip", "/input/script.py", *arguments),
        (Mount(interpreter, INTERPRETER_DIR), Mount(packages, "/env/site-packages")),
        inputs_for(script if isinstance(script, Program) else Program(script), seconds),
        {
            "LD_LIBRARY_PATH": f"{INTERPRETER_DIR}/lib",
            "PYTHONPATH": "/env/site-packages",
            "PYTHONUNBUFFERED": "1",
            "OMP_NUM_THREADS": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        },
    )


def run_harness(interpreter, script, *arguments, packages=SITE_PACKAGES, seconds=600):
    settings = Settings(sandbox="bubblewrap")
    command = command_for(interpreter, script, *arguments, packages=packages, seconds=seconds)
    limits = replace(limits_from(settings), seconds=seconds, output_bytes=2**20, result_bytes=RESULT_BYTES)
    return create_sandbox(settings).run(command, limits)


def end_of(execution):
    """The harness's last word on a run."""
    return next(json.loads(line)["end"] for line in execution.stdout.split("\n") if line.startswith('{"end"'))
