"""Getting jobs to workers: at once after a commit, and by the sweeper when that came to nothing."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy.orm import Session

from app.jobs.retries import doubled, final_error
from app.service import Service
from app.settings import Settings
from app.store import gpu_workers, jobs
from app.store.database import DatabaseUnavailable
from app.store.records import Job, Queue

log = logging.getLogger(__name__)

_SWEEP_BATCH = 1000
_WORKER_LOST = "The worker stopped without finishing."


@dataclass(frozen=True)
class Swept:
    expired: int
    sent: int


def announce(service: Service, job: Job) -> bool:
    """Send a committed job's message, and note when to send it again should no worker have taken the job."""
    if not service.dispatcher.send(job):
        return False
    # The wait grows so that a long queue does not fill the broker with repeats.
    send_again_at = _after(service.settings.lease_seconds, doublings=job.sends)
    # The job is safe without this note: it is only sent again sooner.
    with suppress(DatabaseUnavailable), service.database.write() as session:
        jobs.mark_sent(session, job, send_again_at)
    return True


def retry_or_fail(session: Session, settings: Settings, job: Job, cause: str) -> None:
    """End a held job's attempt as a fault of ours. The sweeper sends the job once its back-off is over."""
    if error := final_error(settings, cause, job.failures + 1):
        jobs.finish(session, job, datetime.now(UTC), error)
    else:
        jobs.release(session, job, _after(settings.retry_seconds, doublings=job.failures), failed=True)


def sweep(service: Service) -> Swept:
    """Take back jobs whose lease ran out, and send those that are waiting. Several sweepers may run at once."""
    expired = sent = 0
    with service.database.read() as session:
        abandoned = jobs.expired(session, datetime.now(UTC))
    for job in abandoned:
        with suppress(jobs.LeaseLost), service.database.write() as session:
            if jobs.has_expired(session, job, datetime.now(UTC)):
                log.warning("The lease of attempt %d ran out", job.attempt, extra={"report_id": job.report_id})
                retry_or_fail(session, service.settings, job, _WORKER_LOST)
                expired += 1
    with service.database.write() as session:
        # With no GPU worker left, CPU workers take these jobs and simulate CUDA.
        if not gpu_workers.live_cards(session, datetime.now(UTC)):
            jobs.move_waiting(session, Queue.GPU, Queue.CPU)
    with service.database.read() as session:
        waiting = jobs.to_send(session, datetime.now(UTC), _SWEEP_BATCH)
    for job in waiting:
        if not announce(service, job):
            break
        sent += 1
    return Swept(expired, sent)


def sweep_until(service: Service, stop: threading.Event, sweep_once: Callable[[Service], Swept]) -> None:
    while not stop.is_set():
        try:
            sweep_once(service)
        except DatabaseUnavailable as error:
            log.warning("Could not sweep. %s", error)
        except Exception:
            log.exception("Could not sweep")
        stop.wait(service.settings.sweep_seconds)


def _after(seconds: float, doublings: int) -> datetime:
    return datetime.now(UTC) + timedelta(seconds=doubled(seconds, doublings))
