"""Asks the package index for new releases, every `watch_seconds`."""

import logging
import threading
from functools import partial

from app.reports.watching import look_for_releases
from app.service import Service
from workers.environments.index import PackageIndex

log = logging.getLogger(__name__)


def watch_once(service: Service) -> int:
    index = PackageIndex(service.settings.index_url, service.settings.wheel_dir)
    return look_for_releases(service, partial(newest_release, index)) if service.settings.watch_seconds else 0


def watch_until(service: Service, stop: threading.Event) -> None:
    while service.settings.watch_seconds:
        try:
            watch_once(service)
        except Exception:
            log.exception("Could not look for new releases")
        if stop.wait(service.settings.watch_seconds):
            return


def newest_release(index: PackageIndex, package: str) -> str | None:
    """One whose wheels are not uploaded yet does not count."""
    usable = [each for each in index.releases(package) if (each.wheels or each.source) and not each.yanked]
    return next((each.version.public for each in reversed(usable) if not each.version.is_prerelease), None)
