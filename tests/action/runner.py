"""Runs the steps of action.yml as GitHub would, with stand-ins for the actions that it uses."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from tests.bots.github_site import REPOSITORY, TOKEN
from tests.cli.commands import environment
from tests.package_index import PYTHON

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


class Runner:
    """Each job has a new shallow checkout, and nothing of the last job but what that saved in `caches`.

    The installation counts as cached, unless it `installs`.
    """

    def __init__(self, folder, site, repository, *, installs=False):
        self._folder, self._site, self._repository, self._installs = folder, site, repository, installs
        self.caches, self.jobs = {}, 0
        tools = folder / "tools"
        tools.mkdir()
        for name, script in {"sysctl": "echo 1", "sudo": f'echo "$@" $(cat) >>{folder}/sudo.log'}.items():
            (tools / name).write_text(f"#!/bin/sh\n{script}\n")
            (tools / name).chmod(0o755)

    def job(self, event, payload, **inputs):
        """Returns the job's summary."""
        self.jobs += 1
        temp, workspace = self._folder / "temp", self._folder / "tally"
        for each in (temp, workspace):
            shutil.rmtree(each, ignore_errors=True)
        (temp / "reprobot").mkdir(parents=True)
        clone = ["git", "clone", "-q", "--depth=1", "--no-tags", self._repository.folder.as_uri(), workspace]
        subprocess.run(clone, check=True)
        (workspace / "reprobot.py").write_text("raise SystemExit('the checkout was imported')")
        (temp / "event.json").write_text(json.dumps(payload))
        (temp / "summary").touch()
        given = {name: each["default"].replace("${{ github.token }}", TOKEN) for name, each in ACTION["inputs"].items()}
        context = {f"inputs.{name}": value for name, value in (given | inputs).items()}
        context |= {"runner.temp": str(temp), "runner.arch": "X64"}
        for step in ACTION["runs"]["steps"]:
            if _holds(step.get("if"), context):
                step = _filled(step, context)
                outputs = self._use(step) if "uses" in step else self._run(step, event, temp, workspace)
                context |= {f"steps.{step.get('id')}.outputs.{name}": value for name, value in outputs.items()}
        return (temp / "summary").read_text()

    def _use(self, step):
        action, given = step["uses"].partition("@")[0], step["with"]
        if action == "actions/setup-python":
            return {"python-path": sys.executable}
        path = Path(given["path"])
        if action == "actions/cache/save":
            self.caches[given["key"]] = self._folder / f"cache-{self.jobs}-{path.name}.tar"
            subprocess.run(
                ["tar", "--posix", "-cf", self.caches[given["key"]], "-C", path.parent, path.name], check=True
            )
            return {}
        if path.name == "venv" and not self._installs:
            path.symlink_to(sys.prefix)
            return {"cache-hit": "true"}
        keys = [key for key in self.caches if key.startswith(given.get("restore-keys", given["key"]))]
        for key in keys[-1:]:
            subprocess.run(["tar", "-xf", self.caches[key], "-C", path.parent], check=True)
            return {"cache-hit": str(key == given["key"]).lower(), "cache-matched-key": key}
        return {}

    def _run(self, step, event, temp, workspace):
        (temp / "output").write_text("")
        variables = {
            "PATH": f"{self._folder / 'tools'}{os.pathsep}{os.environ['PATH']}",
            "GITHUB_ACTION_PATH": ROOT,
            "GITHUB_API_URL": self._site.url,
            "GITHUB_SERVER_URL": self._site.url,
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": temp / "event.json",
            "GITHUB_OUTPUT": temp / "output",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_STEP_SUMMARY": temp / "summary",
            "GITHUB_WORKSPACE": workspace,
            "RUNNER_ARCH": "X64",
            "RUNNER_TEMP": temp,
            "RUNNER_TOOL_CACHE": temp / "no-tools",
            "REPROBOT_INDEX_URL": self._repository.index.url,
            "REPROBOT_PYTHONS": PYTHON,
            "REPROBOT_TORCH_CPU_INDEX_URL": "off",
            **step.get("env", {}),
        }
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        subprocess.run(command, cwd=workspace, env=environment(variables), stdin=subprocess.DEVNULL, check=True)
        return dict(line.split("=", 1) for line in (temp / "output").read_text().splitlines())


def _holds(condition, context):
    if not condition:
        return True
    name, comparison, value = condition.split()
    return (context.get(name) == value.strip("'")) == (comparison == "==")


def _filled(step, context):
    return json.loads(
        re.sub(r"\$\{\{ (\S+) }}", lambda name: json.dumps(context.get(name[1], ""))[1:-1], json.dumps(step))
    )
