"""Times bisections on a service that is running already, alone or with Celery workers on loopback."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from subprocess import DEVNULL

import httpx

from benchmarks._reports import Boundary, Report
from benchmarks._triage import boundaries_in, sources
from benchmarks.load import workers
from tests.cli.commands import reprobot, serving
from tests.servers import PostgreSQL, Redis, eventually

SLEEP_SECONDS = 5


def on_a_server(report: Report, cache: Path) -> list[tuple[float, set[Boundary]]]:
    """The seconds until the boundary is published, and the boundaries: from an empty cache, and from what that left.

    The server has answered one script that needs no package. The first report is deleted, so its runs are not reused.
    """
    with tempfile.TemporaryDirectory() as data:
        variables = sources() | {"REPROBOT_DATA_DIR": data, "REPROBOT_CACHE_DIR": str(cache)}
        with serving(variables, stderr=DEVNULL) as (_, api):
            _sign_in(api, variables)
            _wait(api, _submit(api, "```python\nraise ValueError('the warp snapped')\n```"), for_boundary=False)
            return [_timed(api, report.post) for _ in range(2)]


def bisections(report: Report, counts: Sequence[int], cache: Path) -> Iterator[tuple[float, set[Boundary]]]:
    """Yield the seconds until the boundary is published, and the boundaries, for each number of workers.

    A worker stands for a machine with one core. Each number has a database of its own, and a cache that is full.
    """
    slow = replace(report, script=f"import time\ntime.sleep({SLEEP_SECONDS})\n{report.script}")
    with ExitStack() as stack:
        postgres, redis = (
            kind(Path(stack.enter_context(tempfile.TemporaryDirectory()))) for kind in (PostgreSQL, Redis)
        )
        for server in (postgres, redis):
            server.start()
            stack.callback(server.stop)
        for number, count in enumerate(counts):
            variables = sources() | {
                "REPROBOT_DATABASE_URL": postgres.create_database(),
                "REPROBOT_BROKER_URL": f"{redis.url.removesuffix('0')}{number}",
                "REPROBOT_CACHE_DIR": str(cache),
                "REPROBOT_ENCODER": "off",
                "REPROBOT_WORKER_THREADS": "1",
                "REPROBOT_PARALLEL_RUNS": "1",
            }
            with serving(variables, stderr=DEVNULL) as (_, api), workers(count, variables):
                _sign_in(api, variables)
                _warm_up(api, report, count)
                yield _timed(api, slow.post)


def _sign_in(api: httpx.Client, variables: dict[str, str]) -> None:
    api.headers["Authorization"] = f"Bearer {reprobot('keys', 'create', 'bench', variables=variables).stdout.strip()}"


def _timed(api: httpx.Client, post: str) -> tuple[float, set[Boundary]]:
    started, address = time.perf_counter(), _submit(api, post)
    found = _wait(api, address, for_boundary=True)
    seconds = time.perf_counter() - started
    _wait(api, address, for_boundary=False)
    api.delete(address).raise_for_status()
    return seconds, found


def _warm_up(api: httpx.Client, report: Report, count: int) -> None:
    """Have each worker load the investigation, and build the environments. No boundary is left to guess from."""
    naps = [f"```python\nimport time\ntime.sleep(2)\nprint({number})\n```" for number in range(count)]
    for address in [_submit(api, post) for post in (*naps, report.post)]:
        _wait(api, address, for_boundary=False)
        api.delete(address).raise_for_status()


def _submit(api: httpx.Client, post: str) -> str:
    return f"/reports/{api.post('/reports', content=post).raise_for_status().json()['id']}"


def _wait(api: httpx.Client, address: str, *, for_boundary: bool) -> set[Boundary]:
    def reached() -> dict | None:
        answer = api.get(address).raise_for_status().json()
        return answer if answer["finished_at"] or (for_boundary and boundaries_in(answer)) else None

    return boundaries_in(eventually(reached, seconds=900))
