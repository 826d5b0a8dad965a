"""One slice of one job."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from structlog.contextvars import bound_contextvars

from app.domain.errors import ServiceFault
from app.domain.run import Card, Device
from app.jobs import offers
from app.jobs.attempts import Attempt, claim, next_due
from app.jobs.gpu_workers import live_cards
from app.jobs.retries import cause_of
from app.reports import watching
from app.service import Service
from app.store.database import DatabaseUnavailable
from app.store.jobs import LeaseLost
from app.store.records import Queue
from workers.tasks.heartbeat import beating

if TYPE_CHECKING:
    from workers.investigation import Investigator

log = logging.getLogger(__name__)

_PASSING_ON_SECONDS = 0.25


class JobRunner:
    """Safe to share between threads. Without `slice_seconds`, a job runs to its end.

    `cards` are the GPUs that this worker may use, by UUID. Without any, it passes CUDA code on to one that has them.
    With `wake`, which calls any one worker and returns at once, it offers runs to other workers.
    """

    def __init__(
        self,
        service: Service,
        slice_seconds: float | None,
        cards: Mapping[str, Card] | None = None,
        wake: Callable[[], None] | None = None,
    ) -> None:
        self._wake = wake
        self._cards = cards or {}
        self._service = service
        self._slice_seconds = slice_seconds
        self._lock = threading.Lock()
        self._investigator: Investigator | None = None
        self._held: set[Attempt] = set()

    def run(self, job_id: str) -> None:
        """Do a slice of the job if it is there to be taken. If this raises, the lease runs out and the job returns."""
        if attempt := claim(self._service, job_id):
            self._run(attempt)

    def run_next(self, queue: Queue) -> None:
        """Do a slice of the job whose turn it is, if any waits. Otherwise make a run that was offered."""
        while job_id := next_due(self._service, queue):
            if attempt := claim(self._service, job_id):
                self._run(attempt)
                return
        if self._wake and queue is Queue.CPU and offers.any_open(self._service) and not self._help():
            self._wake()
            # While this thread is taken, the message goes to another.
            time.sleep(_PASSING_ON_SECONDS)

    def _help(self) -> bool:
        from workers.sandbox import SandboxUnavailable
        from workers.tasks.helping import help_out

        if self._cards and next_due(self._service, Queue.GPU):
            return False
        investigator = self._investigator_once()
        try:
            investigator.lab.check()
            investigator.lab.pythons()
        except (SandboxUnavailable, ServiceFault):
            return False
        own_jobs = [attempt.job.id for attempt in self._held.copy()]
        return help_out(self._service, investigator.lab, investigator.cores, own_jobs)

    def _run(self, attempt: Attempt) -> None:
        with bound_contextvars(report_id=attempt.job.report_id):
            try:
                with self._holding(attempt):
                    self._work(attempt)
            except LeaseLost:
                log.info("Stopped, as the report was revised, deleted or taken over")

    def hand_back(self) -> None:
        """Give up the jobs in hand before the process ends, so that they need not wait for their leases."""
        for attempt in self._held.copy():
            with suppress(LeaseLost, DatabaseUnavailable):
                attempt.hand_back()

    def _work(self, attempt: Attempt) -> None:
        # Imported here, as reading and matching alone should not pay for loading the investigation.
        from workers.investigation.running.journal import SliceOver
        from workers.tasks.spreading import SpareWorkers

        try:
            if self._is_for_a_gpu_worker(attempt):
                attempt.hand_back(Queue.GPU)
                return
            investigator = self._investigator_once()
            if release := attempt.job.new_release:
                passed = investigator.passes_on(replace(attempt.case, today=datetime.now(UTC).date()), *release.split())
                watching.conclude(self._service, attempt.job, passed=passed)
                return
            spares = SpareWorkers(self._service, attempt.job, investigator.cores, self._wake) if self._wake else None
            findings = investigator.investigate(
                attempt.case, attempt, self._slice_seconds, attempt, attempt.precedents, spares
            )
            attempt.finish(findings)
            log.info("The report ended as %s. Runs: %d", findings.verdict, len(attempt.runs()))
        except SliceOver:
            attempt.hand_back()
        except LeaseLost:
            raise
        except DatabaseUnavailable as error:
            log.warning("The attempt failed. %s", error)
            attempt.fault("The database could not be used.")
        except Exception as error:
            attempt.fault(cause_of(error))

    def _is_for_a_gpu_worker(self, attempt: Attempt) -> bool:
        """A report that has begun under simulation stays there, so that its runs can be compared."""
        from workers.investigation.gpu.devices import wants_a_gpu

        if self._cards or not self._service.settings.broker_url:
            return False
        if any(run.device is Device.SIMULATED_CUDA for run in attempt.runs()):
            return False
        return wants_a_gpu(attempt.case.reading) and bool(live_cards(self._service))

    def _investigator_once(self) -> "Investigator":
        from workers.investigation import Investigator

        with self._lock:
            if self._investigator is None:
                self._investigator = Investigator(self._service.settings, self._service.matcher.advise, self._cards)
            return self._investigator

    @contextmanager
    def _holding(self, attempt: Attempt) -> Iterator[None]:
        self._held.add(attempt)
        try:
            with beating(attempt.heartbeat, self._service.settings.lease_seconds):
                yield
        finally:
            self._held.discard(attempt)
