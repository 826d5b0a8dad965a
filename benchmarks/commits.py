"""What naming one of 1,000 commits of a pure-Python project costs, against the time of its runs alone."""

import sys
import tempfile
import time
from pathlib import Path

from app.domain.run import Purpose, Run
from app.settings import Settings
from tests.commits.repositories import BACK_END, FAILS, MODULE, SCRIPT, WORKS, Repository, post_on
from tests.investigation.cases import MemoryJournal, case_of, no_advice
from tests.package_index import PYTHON, LocalIndex
from workers.investigation import Investigator

MODULES = {f"src/tally/part_{number}.py": f"def f(x):\n    return x + {number}\n" * 200 for number in range(500)}
POST = post_on("1.0", f"import time\n\ntime.sleep(1)\n{SCRIPT}")


def investigated(settings: Settings) -> tuple[float, list[Run]]:
    """Returns the seconds, and the runs that bisected commits."""
    journal, started = MemoryJournal(), time.perf_counter()
    Investigator(settings, no_advice).investigate(case_of(POST, project="tally"), journal)
    runs = [run for run in journal.runs() if run.lock.has_commit and run.purpose is Purpose.BISECT]
    return time.perf_counter() - started, runs


def main() -> bool:
    with tempfile.TemporaryDirectory() as name, LocalIndex() as index:
        Path(name).chmod(0o755)
        index.publish("packer", "1.0", "2020-01-01", BACK_END)
        repository = Repository(Path(name), index, FAILS, **MODULES)
        repository.release("1.0")
        repository.commit("Other work", times=640)
        repository.commit("Add up after all", {MODULE: WORKS})
        repository.commit("Other work", times=359)
        repository.release("1.1")
        plain = Settings(
            index_url=index.url,
            cache_dir=Path(name, "cache"),
            pythons=(PYTHON,),
            torch_cpu_index_url="off",
            parallel_runs=1,
        )
        investigated(plain)
        without, _ = investigated(plain)
        seconds, runs = investigated(plain.model_copy(update={"repositories": {"tally": str(repository.folder)}}))
    ratio = (seconds - without) / sum(run.seconds for run in runs)
    print(f"1,000 commits: {len(runs)} runs (goal: 12), and {ratio:.2f} times those runs' time (goal: at most 2)")
    return len(runs) <= 12 and ratio <= 2


if __name__ == "__main__":
    sys.exit(not main())
