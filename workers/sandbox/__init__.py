"""Runs untrusted code. `docs/sandbox.md` says what a run can and cannot do."""

from workers.sandbox.factory import create_sandbox, limits_from, shows_any_folder
from workers.sandbox.protocol import (
    INPUT_DIR,
    WORK_DIR,
    Command,
    Execution,
    Limit,
    Limits,
    Mount,
    Sandbox,
    SandboxUnavailable,
)

__all__ = [
    "INPUT_DIR",
    "WORK_DIR",
    "Command",
    "Execution",
    "Limit",
    "Limits",
    "Mount",
    "Sandbox",
    "SandboxUnavailable",
    "create_sandbox",
    "limits_from",
    "shows_any_folder",
]
