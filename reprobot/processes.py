"""The long-running processes: the server, a worker and the sweeper."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace

from app.bots import queueing
from app.bots.jobs import Bots
from app.bots.settings import BotSettings
from app.domain.errors import RefusedInput, ServiceFault
from app.jobs import dispatching
from app.reports import retention
from app.service import Service
from app.settings import Settings
from app.store.records import Queue
from reprobot.logs import start_logging
from reprobot.wiring import load_bot_settings, load_settings, open_service
from workers.tasks import watching
from workers.tasks.embedded import EmbeddedDispatcher


def serve(host: str, port: int) -> None:
    from reprobot.http_server import SiteServer, listen

    settings, bot_settings = _begin(), load_bot_settings()
    with open_service(settings) as service, listen(host, port) as listener, _bots(service, bot_settings) as bots:
        _warm(service)
        embedded = service.dispatcher if isinstance(service.dispatcher, EmbeddedDispatcher) else None
        with embedded.working(service, bots) if embedded else nullcontext(), _sweeping(service):
            server = SiteServer(service)
            address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            jobs = "in this process" if embedded else "by Celery workers"
            print(f"reprobot is at {address}, with API docs at {address}/docs. Jobs are run {jobs}.", flush=True)
            server.run(sockets=[listener])


def work(queue_names: str) -> int:
    from workers.tasks import broker

    try:
        queues = [Queue(name.strip()) for name in queue_names.split(",")]
    except ValueError:
        raise RefusedInput(f"--queues takes any of {', '.join(Queue)}, with commas between them.") from None
    settings = _begin()
    if settings.broker_url is None:
        raise RefusedInput("A worker needs REPROBOT_BROKER_URL. Without a broker, `reprobot serve` runs the jobs.")
    bot_settings = load_bot_settings() if Queue.FORUMS in queues else None
    with open_service(settings) as service, _bots(service, bot_settings) if bot_settings else nullcontext() as bots:
        _warm(service)
        return broker.work(service, settings.broker_url, queues, bots)


def sweep(*, once: bool) -> None:
    with open_service(_begin()) as service:
        if not once:
            with _sweeping(service):
                threading.Event().wait()
        watching.watch_once(service)
        swept = _sweep(service)
        print(f"Leases that ran out: {swept.expired}. Jobs sent: {swept.sent}.")
        if not service.dispatcher.reachable():
            raise ServiceFault("The broker cannot be reached. Check REPROBOT_BROKER_URL.")


def _sweep(service: Service) -> dispatching.Swept:
    reports = dispatching.sweep(service)
    swept = replace(reports, sent=reports.sent + queueing.sweep(service))
    retention.forget_expired(service)
    return swept


@contextmanager
def _bots(service: Service, settings: BotSettings) -> Iterator[Bots]:
    with closing(Bots(service, settings)) as bots:
        bots.start_polling()
        yield bots


def _begin() -> Settings:
    settings = load_settings()
    start_logging(settings.log_format)
    # uvicorn raises the signal again once it has stopped, and by default that would skip handing jobs back.
    signal.signal(signal.SIGTERM, lambda _number, _frame: sys.exit(0))
    return settings


def _warm(service: Service) -> None:
    threading.Thread(target=service.matcher.warm, name="warm-matcher", daemon=True).start()


@contextmanager
def _sweeping(service: Service) -> Iterator[None]:
    stop = threading.Event()
    threading.Thread(target=dispatching.sweep_until, args=(service, stop, _sweep), name="sweeper", daemon=True).start()
    threading.Thread(target=watching.watch_until, args=(service, stop), name="watcher", daemon=True).start()
    try:
        yield
    finally:
        stop.set()
