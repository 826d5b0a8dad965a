"""Turns the operator's settings into a sandbox and its limits."""

from app.settings import Settings
from workers.sandbox.bubblewrap.host import reaches_private_folders
from workers.sandbox.bubblewrap.sandbox import BubblewrapSandbox
from workers.sandbox.protocol import Limits, Sandbox


def create_sandbox(settings: Settings) -> Sandbox:
    """Return the configured back end. A host that cannot run it shows in `check` and `run`, not here."""
    if settings.sandbox == "docker":
        from workers.sandbox.docker.sandbox import DockerSandbox

        return DockerSandbox(
            settings.docker_image, settings.cache_dir, settings.docker_runtime, settings.docker_cache_volume
        )
    return BubblewrapSandbox()


def shows_any_folder(settings: Settings) -> bool:
    """Whether a mount may come from outside the cache, and from below a folder that a run's user cannot enter."""
    return settings.sandbox == "bubblewrap" and reaches_private_folders()


def limits_from(settings: Settings) -> Limits:
    return Limits(
        seconds=settings.run_seconds,
        memory_bytes=int(settings.run_memory),
        processes=settings.run_processes,
        disk_bytes=int(settings.run_disk),
        output_bytes=int(settings.run_output),
    )
