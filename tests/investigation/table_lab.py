"""A lab whose outcomes come from a function of the versions and the program, for testing the search logic."""

import ast
import re
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from packaging.specifiers import SpecifierSet
from packaging.tags import Tag
from packaging.version import Version

from app.domain.environment import Lock
from app.domain.failure import Failure, Frame
from app.domain.observed import Ending, Step
from app.domain.run import Device, Observation
from workers.environments.releases import Release, Wheel
from workers.environments.request import Unbuildable

PASS = Observation(seconds=0.1)
HANG = Observation(ending=Ending.TIMED_OUT, limit="time", seconds=30)


def raises(kind, message, line=2, library=None):
    frames = (Frame("script.py", line, "<module>"), *([Frame(f"{library}/a.py", 1, "f", library)] if library else []))
    return Observation(ending=Ending.FAILED, failures=(Failure(kind, message, frames, library),), seconds=0.1)


def session(program, printing=None, taking=None):
    """Each top-level statement prints, or takes, what the mappings give for a piece of its code."""

    def step(node):
        def of(values, default):
            return next((value for piece, value in (values or {}).items() if piece in ast.unparse(node)), default)

        return Step(node.lineno, node.end_lineno, printed=of(printing, ""), seconds=of(taking, 0.0))

    return Observation(steps=tuple(map(step, ast.parse(program.script).body)), seconds=0.1)


def releases(versions, start="2022-01-01", days=30, yanked=(), no_wheel=(), python=None, size=1000, dates=None):
    """One release every `days`. `python` and `dates` map some versions to their Python bounds and their day."""
    made = []
    for number, version in enumerate(versions.split()):
        day = datetime.fromisoformat((dates or {}).get(version, start)).replace(tzinfo=UTC)
        uploaded = day if version in (dates or {}) else day + timedelta(days=days * number)
        bounds = SpecifierSet((python or {}).get(version, ""))
        wheel = Wheel(f"{version}.whl", "", frozenset({Tag("py3", "none", "any")}), size, uploaded, bounds)
        made.append(Release(Version(version), () if version in no_wheel else (wheel,), uploaded, version in yanked))
    return made


class TableLab:
    """`outcome` is called with a Version for each package and for `python`, by name, `program` and `forked`."""

    has_gpu = False

    def __init__(self, index, outcome, needs=None, pythons=("3.9", "3.10", "3.11", "3.12")):
        self._index, self._outcome, self._needs, self._pythons = index, outcome, needs or {}, pythons
        self._fetched = set()
        self.executed = []
        self.sources = {}

    def pythons(self):
        return self._pythons

    def releases(self, package):
        return self._index.get(package, [])

    def nightlies(self, package):
        return []

    def change_links(self, package, version, python):
        return ()

    def resolve(self, request):
        names = {each.name for each in request.requirements}
        names |= {needed for name in names for needed in self._needs.get(name, ())}
        return Lock(
            request.python, tuple((name, self._choose(name, request)) for name in sorted(names)), request.cutoff
        )

    def _choose(self, name, request):
        pin, preferred = dict(request.pins).get(name), dict(request.preferred).get(name)
        bounds = [each.specifier for each in request.requirements if each.name == name]
        bounds = SpecifierSet(",".join(filter(None, [*bounds, pin and f"=={pin}"])))
        fitting = [
            str(release.version)
            for release in self.releases(name)
            if bounds.contains(release.version, prereleases=bool(pin))
            and release.wheel_for(request.python)
            and (pin or (release.uploaded <= request.cutoff and not release.yanked))
        ]
        if not fitting:
            raise Unbuildable(f"No {name}{bounds} for Python {request.python}")
        return preferred if preferred in fitting else fitting[-1]

    def find_in_source(self, package, version, python, files, signs):
        sources = self.sources.get((package, version), {}) if self.sources else None
        texts = [text for name, text in (sources or {}).items() if re.fullmatch(files, name)]
        return None if sources is None else tuple(s for s in signs if any(re.search(s, text) for text in texts))

    def download_size(self, lock):
        wanted = set(lock.packages.items()) - self._fetched
        return sum(r.wheels[0].size for name, version in wanted for r in self._index[name] if str(r.version) == version)

    def execute(self, program, lock, seconds, device=Device.CPU, forked=False):
        downloaded = self.download_size(lock)
        self._fetched.update(lock.packages.items())
        self.executed.append((program, lock.digest))
        versions = {name: Version(version) for name, version in (*lock.packages.items(), ("python", lock.python))}
        seen = self._outcome(SimpleNamespace(**versions, program=program, forked=forked))
        return Observation(**{**vars(seen), "downloaded_bytes": downloaded, "device": device})
