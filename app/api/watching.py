"""Waiting for a report to change. Workers may be other processes, so this polls, holding no thread in between."""

import json
import math
import time
from collections.abc import AsyncIterator, Callable

import anyio
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import ServerSentEvent

from app.api.schemas.report import report_json
from app.errors import NoSuchReport
from app.reports import queries
from app.service import Service
from app.store.database import DatabaseUnavailable
from app.store.records import Progress

_POLL_SECONDS = 0.25


class NothingNew(Exception):
    """The caller has the last event of a report that has ended."""


class Watcher:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._closed = False
        self._watched: dict[object, str] = {}
        self._seen: dict[str, Progress] = {}
        self._seen_at = self._looked_at = -math.inf

    def close(self) -> None:
        """End every wait and stream, so that none holds up a shutdown."""
        self._closed = True

    async def wait_for_end(self, report_id: str, seconds: float) -> None:
        await self._wait(report_id, seconds, lambda progress: progress.status.ended)

    async def events(self, report_id: str, url: str) -> AsyncIterator[ServerSentEvent]:
        """The whole report, now and after each change, until it ends."""
        try:
            while not self._closed:
                progress, event = await run_in_threadpool(self._event, report_id, url)
                yield event
                if progress.status.ended:
                    return
                await anyio.sleep(_POLL_SECONDS)
                await self._wait(report_id, math.inf, progress.__ne__)
        except NoSuchReport:
            yield ServerSentEvent(event="deleted", data={})
        except DatabaseUnavailable:
            yield ServerSentEvent(comment="the database cannot be used; connect again")

    def _event(self, report_id: str, url: str) -> tuple[Progress, ServerSentEvent]:
        report = queries.get_report(self._service, report_id)
        data = json.dumps(report_json(report, url).model_dump(mode="json"))
        event = ServerSentEvent(id=str(report.sequence), event="report", raw_data=data)
        return Progress(report.status, report.sequence), event

    async def _wait(self, report_id: str, seconds: float, until: Callable[[Progress], bool]) -> None:
        waiter = object()
        self._watched[waiter] = report_id
        try:
            with anyio.move_on_after(seconds):
                progress = await run_in_threadpool(queries.get_progress, self._service, report_id)
                while not (self._closed or until(progress)):
                    progress = await self._next_progress(report_id)
        finally:
            del self._watched[waiter]

    async def _next_progress(self, report_id: str) -> Progress:
        """Wait for a look that begins after this call. Whichever waiter finds one due takes it for all of them."""
        called_at = time.monotonic()
        while self._seen_at <= called_at:
            await anyio.sleep(_POLL_SECONDS)
            if (now := time.monotonic()) - self._looked_at >= _POLL_SECONDS:
                self._looked_at = now
                seen = await run_in_threadpool(queries.progress_of, self._service, set(self._watched.values()))
                if now > self._seen_at:
                    self._seen, self._seen_at = seen, now
        if report_id not in self._seen:
            raise NoSuchReport
        return self._seen[report_id]
