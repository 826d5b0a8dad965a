"""What a workflow's job is told and tells back. It loads little, as it runs for every event."""

import os
from pathlib import Path

from app.domain.errors import RefusedInput
from reprobot.action.events import Plan, plan_for


def plan() -> int:
    """Print a step's output, by which the costly steps are skipped."""
    planned = planned_for_event()
    if planned.remark:
        summarise(planned.remark)
    print(f"wanted={str(not planned.remark).lower()}")
    return 0


def planned_for_event() -> Plan:
    payload = Path(variable("GITHUB_EVENT_PATH")).read_bytes()
    return plan_for(variable("GITHUB_EVENT_NAME"), payload, variable("GITHUB_REPOSITORY").lower())


def summarise(markdown: str) -> None:
    with open(variable("GITHUB_STEP_SUMMARY"), "a", encoding="utf-8", errors="replace") as summary:
        summary.write(f"{markdown}\n\n")


def variable(name: str) -> str:
    if not os.environ.get(name):
        raise RefusedInput(f"{name} is not set. This command is for a GitHub workflow; see docs/action.md.")
    return os.environ[name]
