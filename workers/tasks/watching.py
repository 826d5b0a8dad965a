"""Asks the package index for new releases, every `watch_seconds`."""

import logging
import threading

from app.reports.watching import look_for_releases
from app.service import Service
from workers.environments.index import PackageIndex
from workers.environments.releases import Release

log = logging.getLogger(__name__)


def watch_once(service: Service) -> int:
    index = PackageIndex(service.settings.index_url, service.settings.wheel_dir)

    def newest_of(package: str) -> str | None:
        return release.version.public if (release := newest_release(index, package)) else None

    return look_for_releases(service, newest_of) if service.settings.watch_seconds else 0


def watch_until(service: Service, stop: threading.Event) -> None:
    while service.settings.watch_seconds:
        try:
            watch_once(service)
        except Exception:
            log.exception("Could not look for new releases")
        if stop.wait(service.settings.watch_seconds):
            return


def newest_release(index: PackageIndex, package: str) -> Release | None:
    """One whose wheels are not uploaded yet does not count."""
    usable = [each for each in index.releases(package) if (each.wheels or each.source) and not each.yanked]
    return next((each for each in reversed(usable) if not each.version.is_prerelease), None)
