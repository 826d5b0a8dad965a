"""What keeps one client, or all strangers together, from using up the service."""

import math
from datetime import UTC, datetime

from app.access.callers import Caller, digest
from app.domain.rate import Rate
from app.errors import NotAuthenticated, QueueFull, TooOften
from app.service import Service
from app.store import allowances, jobs
from app.store.records import Submission

_STRANGERS_SHARE = 0.9
_QUEUE_PATIENCE_SECONDS = 60


def allow_report(service: Service, caller: Caller, *, runs: bool) -> None:
    """Count a submission or a follow-up, or raise why it is refused. One that `runs` needs room in the queue."""
    if not caller.limited:
        return
    settings = service.settings
    if runs:
        with service.database.read() as session:
            queued = jobs.count(session)
        if queued >= settings.queue_limit * (1 if caller.trusted else _STRANGERS_SHARE):
            advice = "Try again in a minute, or ask for no run and get the known issues at once."
            raise QueueFull(f"Too many reports are waiting to be run. {advice}", _QUEUE_PATIENCE_SECONDS)
    _spend(service, caller, "reports", settings.key_rate if caller.trusted else settings.anonymous_rate)


def allow_match(service: Service, caller: Caller) -> None:
    """Count a stranger's request that is only read and matched."""
    require_welcome(service, caller)
    if not caller.trusted:
        _spend(service, caller, "matches", service.settings.match_rate)


def require_welcome(service: Service, caller: Caller) -> None:
    if caller.limited and not (caller.trusted or service.settings.anonymous):
        raise NotAuthenticated("This service takes reports only with an API key. Ask its operator for one.")


def allow_candidates(caller: Caller, submission: Submission) -> None:
    if submission.candidates and not caller.maintainer:
        raise NotAuthenticated("`candidates` start a build, so they need an API key. Ask the operator for one.")


def _spend(service: Service, caller: Caller, kind: str, rate: Rate | None) -> None:
    if rate is None:
        return
    with service.database.write() as session:
        seconds = math.ceil(allowances.spend(session, digest(f"{kind} {caller.name}"), rate, datetime.now(UTC)))
    if seconds:
        raise TooOften(f"You have reached the limit on {kind}, {rate}. Try again in {seconds} s.", seconds)
