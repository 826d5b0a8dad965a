"""How soon reports are answered, against an earlier commit and against a maintainer's own `uv` loop.

`python -m benchmarks.investigation [PART]... [--reports NAME...]` runs some of the parts, or on some of the reports.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from app.matching.retrieval.encoder import EncoderSource
from app.settings import Settings
from benchmarks import _service, _uv_loop
from benchmarks._reports import Boundary, Report, load_reports
from benchmarks._triage import CHECKOUT, Timed, compile_sources, export, triage

BASELINE = "74d7bd5"
CACHES = ("an empty cache", "a full cache")
_START_PAIRS = 3


class Comparison:
    """The parts. Each returns whether its goals were met, with the same results on both sides."""

    def __init__(self, reports: Sequence[Report], folder: Path) -> None:
        self._reports, self._folder = reports, folder
        self._baseline = export(BASELINE, folder / BASELINE)
        self._timed: dict[tuple[Path, str], list[Timed]] = {}
        for tree in (self._baseline, CHECKOUT):
            compile_sources(tree)

    def answer(self) -> list[bool]:
        met, ratios = [], []
        for report in self._reports:
            old, new = self._twice(self._baseline, report), self._twice(CHECKOUT, report)
            ratios.append([before.seconds / after.seconds for before, after in zip(old, new, strict=True)])
            _show(report, BASELINE, [each.seconds for each in old], [each.seconds for each in new])
            met.append(_same(report, [_outcome(each) for each in old + new]))
        for cache, column in zip(CACHES, zip(*ratios, strict=True), strict=True):
            met.append(_goal(f"The whole answer from {cache}, against {BASELINE}", column, 3))
        return met

    def boundary(self) -> list[bool]:
        def by_the_command(report: Report) -> list[tuple[float, set[Boundary]]]:
            return [(each.published["boundaries"], each.boundaries) for each in self._twice(CHECKOUT, report)]

        same, goals = self._against_uv("The confirmed boundary", by_the_command)
        return same + goals

    def server(self) -> list[bool]:
        """The same without the command's start. The goals are not set for this, so only the results count."""

        def by_a_server(report: Report) -> list[tuple[float, set[Boundary]]]:
            return _service.on_a_server(report, self._cache(f"server-{report.name}", CHECKOUT))

        return self._against_uv("On a running server, the boundary", by_a_server)[0]

    def _against_uv(
        self, what: str, timed: Callable[[Report], list[tuple[float, set[Boundary]]]]
    ) -> tuple[list[bool], list[bool]]:
        """Whether each report's results are the same, and whether each goal is met."""
        same, goals, ratios = [], [], {}
        for report in self._reports:
            if report.range is None:
                continue
            loops = [_uv_loop.bisect(report, report.range, self._folder / "uv") for _ in CACHES]
            shutil.rmtree(self._folder / "uv")
            ours = timed(report)
            theirs, seconds = ([taken for taken, _ in side] for side in (loops, ours))
            ratios[report] = [loop / own for loop, own in zip(theirs, seconds, strict=True)]
            _show(report, "uv", theirs, seconds)
            same.append(_same(report, [*({found} for _, found in loops), *(found for _, found in ours)]))
        for column, cache in enumerate(CACHES):
            work = f"{what} from {cache}, against uv"
            goals.append(_goal(work, [each[column] for each in ratios.values()], 1))
            goals.append(_goal(f"{work}, for a known issue", [ratios[r][column] for r in ratios if r.known_issue], 2))
        return same, goals

    def start(self) -> list[bool]:
        met, ratios = [], {}
        for report in self._reports:
            trees = (self._baseline, CHECKOUT)
            # The first pair fills the caches.
            _, *pairs = (
                [triage(tree, report, self._cache("start", tree), run=False) for tree in trees]
                for _ in range(1 + _START_PAIRS)
            )
            ratios[report] = statistics.median(old.seconds / new.seconds for old, new in pairs)
            _show(report, BASELINE, *([pair[side].seconds for pair in pairs] for side in (0, 1)))
            matches = [[match["id"] for match in each.answer["matches"]] for each in pairs[0]]
            met.append(_same(report, matches) and _same(report, [bool(matches[0]), report.known_issue]))
        for known, case in ((True, "a pattern matches"), (False, "none does")):
            met.append(
                _goal(f"`triage --no-run` when {case}", [ratios[r] for r in ratios if r.known_issue is known], 4)
            )
        return met

    def minimise(self) -> list[bool]:
        """From the fixes to the minimal script, which is the step after them."""
        report = load_reports()["torch"]
        sides = [self._twice(tree, report) for tree in (self._baseline, CHECKOUT)]
        old, new = ([each.published["minimal_script"] - each.published["fixes"] for each in side] for side in sides)
        _show(report, BASELINE, old, new)
        before, after = (len(side[0].answer["reproduction"]["minimal_script"].splitlines()) for side in sides)
        print(f"  {len(report.script.splitlines())} lines became {before} in {BASELINE}, and {after} here")
        ratios = [theirs / ours for theirs, ours in zip(old, new, strict=True)]
        same = _same(report, [_outcome(each) for side in sides for each in side])
        return [same, _goal(f"Minimising a torch script, against {BASELINE}", ratios, 5)]

    def workers(self) -> list[bool]:
        report = load_reports()["wrong-result"]
        (one, alone), (four, together) = _service.bisections(report, (1, 4), self._cache("workers", CHECKOUT))
        _show(report, "one worker", [one], [four])
        work = f"One bisection of a script that sleeps for {_service.SLEEP_SECONDS} s, on four workers"
        return [_same(report, [alone, together]) and bool(alone), _goal(work, [one / four], 2)]

    def cache(self) -> list[bool]:
        met, trees = [], (self._baseline, CHECKOUT)
        for report in self._reports:
            met.append(_same(report, [_outcome(triage(tree, report, self._cache("shared", tree))) for tree in trees]))
        old, new = (int(subprocess.check_output(["du", "-sk", self._cache("shared", t)]).split()[0]) for t in trees)
        print(f"The cache: {new / 1024:.0f} MB against {old / 1024:.0f} MB, {new / old:.2f} times (goal: at most 0.7)")
        return [*met, new / old <= 0.7]

    def _twice(self, tree: Path, report: Report) -> list[Timed]:
        """From an empty cache, and then from what that left. Parts share these measurements."""
        if (tree, report.name) not in self._timed:
            cache = self._cache(report.name, tree)
            self._timed[tree, report.name] = [triage(tree, report, cache) for _ in CACHES]
            shutil.rmtree(cache)
        return self._timed[tree, report.name]

    def _cache(self, purpose: str, tree: Path) -> Path:
        return self._folder / f"cache-{purpose}-{'now' if tree == CHECKOUT else 'before'}"


PARTS: dict[str, Callable[[Comparison], list[bool]]] = {
    name: getattr(Comparison, name)
    for name in ("answer", "boundary", "server", "start", "minimise", "workers", "cache")
}


def _outcome(timed: Timed) -> tuple[str, list]:
    return timed.answer["reproduction"]["verdict"], sorted(timed.boundaries)


def _same(report: Report, results: Sequence[object]) -> bool:
    if differ := any(result != results[0] for result in results):
        print(f"  {report.name}: THE RESULTS DIFFER: {results}")
    return not differ


def _show(report: Report, rival: str, theirs: Iterable[float], ours: Iterable[float]) -> None:
    before, after = (", ".join(f"{seconds:.2f}" for seconds in side) for side in (theirs, ours))
    print(f"  {report.name}: {after} s; {rival} {before} s")


def _goal(work: str, ratios: Sequence[float], least: float) -> bool:
    if ratios:
        print(f"{work}: {statistics.median(ratios):.2f} times as fast (goal: at least {least})")
    return not ratios or statistics.median(ratios) >= least


def main() -> bool:
    reports = load_reports()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Any of {', '.join(PARTS)}. By default, all.")
    parser.add_argument(
        "--reports", nargs="+", choices=reports, default=reports, help="`minimise` and `workers` have their own."
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"There is no part called {min(unknown)}.")
    sys.stdout.reconfigure(line_buffering=True)
    # No side's time includes the model's download.
    EncoderSource(Settings.model_fields["encoder"].default).get()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        comparison = Comparison([reports[name] for name in arguments.reports], Path(folder))
        met = [goal for name in arguments.parts or PARTS for goal in PARTS[name](comparison)]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
