"""`reprobot doctor`: tries each thing that the service needs."""

import shutil
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from enum import StrEnum

import typer
from sqlalchemy import select

from app.bots.connection import ForumError
from app.bots.jobs import configured_forums
from app.domain.environment import Lock
from app.domain.errors import RefusedInput, ServiceFault
from app.domain.program import Program
from app.matching import Matcher
from app.settings import Settings
from app.store.database import Database
from reprobot.wiring import load_bot_settings, load_settings
from workers.environments.cache import EnvironmentCache
from workers.environments.files import scratch
from workers.environments.index import PackageIndex
from workers.environments.interpreters import find_interpreters
from workers.environments.repositories.git import GitError
from workers.environments.repositories.history import History
from workers.gpus import find_cards
from workers.lab.sandbox_lab import SandboxLab
from workers.sandbox import SandboxUnavailable
from workers.tasks.broker import CeleryDispatcher

_FEW_PYTHONS = 3
_LOW_DISK_BYTES = 10 * 2**30
_MORE_PYTHONS = "Add more with `make pythons`, `uv python install` or pyenv, or name a folder in REPROBOT_PYTHON_DIRS."


class State(StrEnum):
    OK = "ok"
    LIMITED = "limited"
    FAULT = "FAULT"


@dataclass(frozen=True)
class Finding:
    state: State
    text: str


def examine() -> int:
    """Print one line for each check, and return the exit status."""
    settings = load_settings()
    checks: dict[str, Callable[[Settings], Finding]] = {
        "sandbox": _sandbox,
        "cache": _cache,
        "interpreters": _interpreters,
        "index": _index,
        "repositories": _repositories,
        "database": _database,
        "broker": _broker,
        "model": _model,
        "gpu": _gpu,
        "bots": check_bots,
    }
    states = set()
    for name, check in checks.items():
        try:
            finding = check(settings)
        except (RefusedInput, ServiceFault, SandboxUnavailable) as error:
            finding = Finding(State.FAULT, str(error))
        typer.echo(f"{finding.state:<8}{name:<14}{finding.text}")
        states.add(finding.state)
    return int(State.FAULT in states)


def _sandbox(settings: Settings) -> Finding:
    caveats = SandboxLab(settings).check()
    return Finding(State.LIMITED if caveats else State.OK, " ".join((f"{settings.sandbox} works.", *caveats)))


def _cache(settings: Settings) -> Finding:
    try:
        with scratch(settings.cache_dir):
            free = shutil.disk_usage(settings.cache_dir).free
        damaged = [part.name for part in EnvironmentCache(settings).repairs.mend_all()]
    except OSError as error:
        way_out = "Set REPROBOT_CACHE_DIR to a folder that you can write to."
        return Finding(State.FAULT, f"Cannot write to {settings.cache_dir}: {error.strerror}. {way_out}")
    text = f"{settings.cache_dir} has {free / 2**30:.0f} GB free."
    if damaged:
        named = ", ".join(damaged[:3]) + (f" and {len(damaged) - 3} more" if len(damaged) > 3 else "")
        way_out = "They were removed, and their next use builds them again. If this recurs, check the disk."
        return Finding(State.LIMITED, f"{text} It had damaged files in {named}. {way_out}")
    if free < _LOW_DISK_BYTES:
        return Finding(State.LIMITED, f"{text} One torch environment can take 5 GB; see REPROBOT_CACHE_DIR.")
    return Finding(State.OK, text)


def _interpreters(settings: Settings) -> Finding:
    if not (pythons := list(find_interpreters(settings))):
        return Finding(State.FAULT, f"None of the Pythons in REPROBOT_PYTHONS was found. {_MORE_PYTHONS}")
    lab, text = SandboxLab(settings), f"Python {', '.join(pythons)}"
    try:
        lab.check()
    except SandboxUnavailable:
        return Finding(State.LIMITED, f"{text}: found, but not tried without a sandbox.")
    for python in pythons:
        seen = lab.execute(Program("import ctypes, sqlite3, ssl, zlib"), Lock(python), settings.run_seconds)
        if not seen.exited_cleanly:
            cause = seen.failures[0].headline if seen.failures else "a limit was hit"
            way_out = "Reinstall it, or leave it out of REPROBOT_PYTHONS."
            return Finding(State.LIMITED, f"{text}. Python {python} is incomplete in the sandbox ({cause}). {way_out}")
    if len(pythons) < _FEW_PYTHONS:
        return Finding(State.LIMITED, f"{text} only, so reports on other versions run on the nearest. {_MORE_PYTHONS}")
    return Finding(State.OK, f"{text} run in the sandbox.")


def _index(settings: Settings) -> Finding:
    try:
        releases = PackageIndex(settings.index_url, timeout=10).releases("numpy")
    except ServiceFault as error:
        return Finding(State.FAULT, f"{error} Check the network and REPROBOT_INDEX_URL.")
    if settings.wheel_dir and not settings.wheel_dir.is_dir():
        return Finding(State.FAULT, f"REPROBOT_WHEEL_DIR names {settings.wheel_dir}, which is not a folder.")
    if not releases:
        return Finding(State.LIMITED, "It answers, but has no numpy. REPROBOT_INDEX_URL usually ends in /simple.")
    if not any(release.uploaded for release in releases):
        return Finding(State.LIMITED, "It gives no upload times, so nothing can be resolved as of a date.")
    return Finding(State.OK, "It answers, with upload times.")


def _repositories(settings: Settings) -> Finding:
    found = []
    for name, location in settings.repositories.items():
        try:
            history = History(name, location, settings.cache_dir)
            found.append(f"{name}: branch {history.main[0]}, and tags of {len(history.releases)} releases.")
        except GitError as error:
            return Finding(State.FAULT, f"Check the repository of {name} in REPROBOT_REPOSITORIES. {error}")
    return Finding(State.OK, " ".join(found) or "None is set in REPROBOT_REPOSITORIES, so no commit is looked for.")


def _database(settings: Settings) -> Finding:
    with closing(Database(settings)) as database:
        try:
            with database.read() as session:
                session.execute(select(1))
        except ServiceFault as error:
            return Finding(State.FAULT, f"{error} Start the server, or check REPROBOT_DATABASE_URL.")
        return Finding(State.OK, f"{database.engine.name} answers.")


def _broker(settings: Settings) -> Finding:
    if settings.broker_url is None:
        return Finding(State.OK, "None is set, so `reprobot serve` runs the jobs itself.")
    if CeleryDispatcher(settings.broker_url).reachable():
        return Finding(State.OK, "Redis answers.")
    return Finding(State.FAULT, "Redis does not answer. Start it, or check REPROBOT_BROKER_URL.")


def _model(settings: Settings) -> Finding:
    if cause := Matcher(settings).check():
        return Finding(State.LIMITED, f"{cause} Matching goes on without it.")
    return Finding(State.OK, f"{settings.encoder} works.")


def _gpu(settings: Settings) -> Finding:
    if cards := find_cards(settings).values():
        names = "; ".join(f"{card.name}, driver {card.driver}, CUDA {card.cuda}" for card in cards)
        return Finding(State.OK, f"{names}.")
    way_out = "For real runs, install NVIDIA's driver here or start `reprobot worker --queues gpu` elsewhere."
    return Finding(State.LIMITED, f"No card is in use here, so CUDA is simulated. {way_out}")


def check_bots(settings: Settings) -> Finding:
    """Only reads. Whether the bot may post shows with its first reply."""
    bots, working = load_bot_settings(), []
    for forum in configured_forums(bots):
        try:
            with closing(forum):
                for feed in forum.feeds():
                    forum.changed(feed, None)
                working.append(f"{forum.name} as {forum.account() or 'an unnamed account'}")
        except ForumError as error:
            return Finding(State.FAULT, f"Check the address and the credentials for {forum.name}. {error}")
    if not working:
        return Finding(State.OK, "None has credentials here. docs/bots.md has the set-up.")
    text = f"Reads {' and '.join(working)}, in {bots.bot_mode} mode."
    if settings.public_url is None:
        return Finding(State.LIMITED, f"{text} Set REPROBOT_PUBLIC_URL, or replies will not link to their reports.")
    return Finding(State.OK, text)
