"""Turns a request into a lock, and a lock into wheels."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from packaging.version import Version

from app.domain.environment import Lock, Pin
from app.domain.errors import ServiceFault
from app.domain.run import Card
from app.settings import Settings
from workers.environments.builds.offers import BuildRelease, Offers
from workers.environments.cuda_builds import FLAVOURS, cuda_of_flavour, runs_on, supports
from workers.environments.files import make_folder, scratch
from workers.environments.index import PackageIndex
from workers.environments.interpreters import Interpreter
from workers.environments.releases import Release, Wheel
from workers.environments.request import EnvironmentRequest, Unbuildable
from workers.environments.resolutions import FRESH_SECONDS, SETTLED_SECONDS, Resolutions
from workers.environments.threads import Turns
from workers.environments.torch_builds import TORCH_FAMILY, TorchBuilds
from workers.environments.transfers import Transfers
from workers.environments.uv import Demand, UvResult, uv_pip
from workers.stalls import waiting_for

_log = logging.getLogger(__name__)

_CUDA_RUNTIME = re.compile(r"(nvidia|cuda)-.*")
_PIN = re.compile(r"^([a-z0-9-]+)==(\S+)(?: +# via (.*))?", re.MULTILINE)
# All that uv holds against the packages themselves. Any other error of uv's is ours.
_REFUSAL = re.compile(r"No solution found|Couldn't parse requirement|URL dependenc|conflicting URLs")
_PAGE_SECONDS = 30


class Resolver:
    def __init__(self, settings: Settings) -> None:
        timeout = min(settings.stall_seconds, _PAGE_SECONDS)
        self._resolutions = Resolutions(settings.cache_dir)
        self.index = PackageIndex(settings.index_url, settings.wheel_dir, timeout=timeout, kept=self._resolutions)
        self._nightly_indexes = [PackageIndex(url, timeout=timeout) for url in settings.nightly_indexes]
        self._stall_seconds = settings.stall_seconds
        self._transfers = Transfers(settings.stall_seconds)
        self._cache_dir = settings.cache_dir
        self._turns = Turns()
        self._torch_builds = TorchBuilds(settings.torch_cpu_index_url, settings.stall_seconds)

    def resolve(
        self,
        request: EnvironmentRequest,
        interpreter: Interpreter,
        card: Card | None = None,
        build: BuildRelease | None = None,
    ) -> Lock:
        """torch comes in a build that runs on `card` where there is one, and otherwise in its smallest.

        With no way to `build`, only releases that have a wheel count.
        """
        if not request.requirements:
            return Lock(request.python, cutoff=request.cutoff)
        lock, needs = self._compile(request, interpreter, {}, build)
        if "torch" not in lock.packages or (card and runs_on(card, lock)):
            return lock
        torch = lock.packages["torch"]
        for flavour in (each for each in FLAVOURS if card and supports(card, cuda_of_flavour(each), torch)):
            if builds := self._torch_builds.family(lock, flavour):
                with suppress(Unbuildable):
                    return self._compile(request, interpreter, builds, build)[0]
        return self._for_cpu(lock, request, needs)

    def wheels(self, lock: Lock) -> list[Wheel]:
        """One for each pin that is not a commit."""
        releases = [(pin.name, pin.version) for pin in lock.pins if not pin.commit]
        self.index.fetch(name for name, _ in releases)
        wheels = []
        for name, version in releases:
            if not (wheel := self._wheel(name, version, lock.python)):
                # uv, or another worker, may have seen an upload that is newer than the listing at hand.
                self.index.refresh(name)
                if not (wheel := self._wheel(name, version, lock.python)):
                    raise Unbuildable(f"{name} {version} has no wheel for Python {lock.python}.")
            wheels.append(wheel)
        return wheels

    def nightlies(self, name: str) -> list[Release]:
        """The pre-releases on the operator's nightly indexes, in version order. An index that fails is passed over."""
        found: dict[Version, Release] = {}
        for index in self._nightly_indexes:
            try:
                found |= {each.version: each for each in index.releases(name) if each.version.is_prerelease}
            except ServiceFault as error:
                _log.info("A nightly index was passed over. %s", error)
        return [found[version] for version in sorted(found)]

    def _wheel(self, name: str, version: str, python: str) -> Wheel | None:
        release = self.index.release(name, version)
        if not release and Version(version).is_prerelease:
            release = next((each for each in self.nightlies(name) if each.version == Version(version)), None)
        return release.wheel_for(python) if release else self._torch_builds.wheel(name, version, python)

    def _compile(
        self,
        request: EnvironmentRequest,
        interpreter: Interpreter,
        builds: Mapping[str, tuple[str, Wheel]],
        build: BuildRelease | None,
    ) -> tuple[Lock, Mapping[str, set[str]]]:
        """The lock, and what each of its packages needs. `builds` are wheels to use in place of the index's."""
        dated = self._has_dates(request)
        urls = [(name, wheel.url) for name, (_, wheel) in builds.items()]
        question = (_PIN.pattern, self.index.url, self.index.local_wheels(), request, urls, bool(build))
        with self._turns.at(repr(question), "uv to resolve an environment"):
            text = self._resolutions.recall(question, request.cutoff if dated else None)
            if text is None:
                # A refusal is kept only as long as the listings that it rests on.
                if refusal := self._resolutions.recall((question, "refused"), None):
                    raise Unbuildable(refusal)
                try:
                    offers = Offers(self.index, request, interpreter, build)
                    text = self._answer(request, interpreter, builds, offers, dated=dated)
                except Unbuildable as error:
                    self._resolutions.remember((question, "refused"), str(error))
                    raise
                self._resolutions.remember(question, text)
        resolved = [Pin(name, version) for name, (version, _) in builds.items()]
        needs: dict[str, set[str]] = defaultdict(set)
        for name, version, users in _PIN.findall(text):
            resolved.append(Pin(name, version))
            for user in users.split(", "):
                needs[user].add(name)
        self.index.fetch(pin.name for pin in resolved)
        built = (pin.name for pin in resolved if (each := self.index.release(pin.name, pin.version)) and each.source)
        return Lock(request.python, tuple(sorted(resolved)), request.cutoff, request.forced, tuple(built)), needs

    def _answer(
        self,
        request: EnvironmentRequest,
        interpreter: Interpreter,
        builds: Mapping[str, tuple[str, Wheel]],
        offers: Offers,
        *,
        dated: bool,
    ) -> str:
        """The resolved pins, a line each, once all source releases among them are built."""
        offers.meet(Demand(each.name, each.specifier) for each in request.requirements)
        while True:
            ask = partial(self._ask_uv, request, interpreter, builds, offers, dated=dated)
            result, text = self._checked(ask, interpreter)
            if offers.meet(result.demands):
                continue
            if result.error:
                raise Unbuildable(next(iter(offers.failures.values()), result.explanation))
            if not offers.build((name, version) for name, version, _ in _PIN.findall(text)):
                return text

    def _checked(
        self, ask: Callable[[list[str]], tuple[UvResult, str]], interpreter: Interpreter
    ) -> tuple[UvResult, str]:
        """uv's answer, once all that it passed over is known to be as it found it."""
        misread: list[str] = []
        for _ in range(2):
            result, text = ask(misread)
            if result.error and not _REFUSAL.search(result.error):
                raise result.fault()
            misread = [name for name in result.unlisted if self._is_listed(name)]
            misread += [name for name, v in result.unreadable.items() if self._is_readable(name, v, interpreter)]
            if not misread:
                return result, text
            _log.warning("The index gave uv a faulty answer about %s", ", ".join(misread))
        raise ServiceFault(f"The package index gives faulty answers about {misread[0]}.")

    def _is_listed(self, name: str) -> bool:
        """uv takes a notice of maintenance, a 401 or a 403 for a package that does not exist."""
        self.index.refresh(name)
        return any(release.wheels for release in self.index.releases(name))

    def _is_readable(self, name: str, version: str, interpreter: Interpreter) -> bool:
        """uv reads a release's metadata without checking a hash, and takes a garbled download for a bad release."""
        release = self.index.release(name, version)
        if not (wheel := release and release.wheel_for(interpreter.python)) or wheel.is_source:
            return False
        with scratch(self._cache_dir) as folder:
            (folder / "wheel.txt").write_text(self._transfers.download(wheel, folder).as_uri())
            result = uv_pip(["compile", "wheel.txt", "--no-deps", "--no-index"], interpreter, folder, {})
        if result.error and not wheel.sha256:
            raise result.fault()
        return not result.error

    def _ask_uv(
        self,
        request: EnvironmentRequest,
        interpreter: Interpreter,
        builds: Mapping[str, tuple[str, Wheel]],
        offers: Offers,
        afresh: Iterable[str],
        *,
        dated: bool,
    ) -> tuple[UvResult, str]:
        with scratch(self._cache_dir) as folder, waiting_for("uv to resolve an environment"):
            output = folder / "lock.txt"
            # uv keeps what it can of an existing output file.
            output.write_text(_lines(request.preferred))
            (folder / "builds.txt").write_text("".join(f"{name} @ {w.url}\n" for name, (_, w) in builds.items()))
            pins = tuple(pin for pin in request.pins if pin[0] not in builds)
            arguments = [*self._arguments(replace(request, pins=pins), folder), "builds.txt", "-o", output.name]
            offers.write(make_folder(folder / "offers"))
            arguments += ["--find-links", "offers"]
            arguments += [f"--refresh-package={name}" for name in afresh]
            if dated:
                arguments += ["--exclude-newer", request.cutoff.isoformat()]
                arguments += [f"--exclude-newer-package={name}=false" for name, _ in pins]
            variables = {"UV_CACHE_DIR": str(self._cache_dir / "uv")}
            result = uv_pip(arguments, interpreter, folder, variables, self._stall_seconds, self._index_for_uv())
            return result, "\n".join(pin[0] for pin in _PIN.finditer(output.read_text()))

    def _index_for_uv(self) -> dict[str, object]:
        """Many mirrors send no caching headers, and uv would then ask for each page and file in every call."""
        lifetimes = {"api": f"max-age={FRESH_SECONDS}", "files": f"max-age={SETTLED_SECONDS}"}
        return {"url": self.index.url, "default": True} | ({"cache-control": lifetimes} if self.index.is_remote else {})

    def _has_dates(self, request: EnvironmentRequest) -> bool:
        """uv hides every file that has no upload time, so an index without them gets no cut-off."""
        self.index.fetch(each.name for each in request.requirements)
        listed = (release for each in request.requirements for release in self.index.releases(each.name))
        remote = [r for r in listed if r.source or any(not wheel.local_file for wheel in r.wheels)]
        return not remote or any(release.uploaded for release in remote)

    def _arguments(self, request: EnvironmentRequest, folder: Path) -> list[str]:
        wanted = {requirement.name: requirement for requirement in request.requirements}
        pins = [
            str(replace(wanted[name], specifier=f"=={version}"))
            if request.forced and name in wanted
            else f"{name}=={version}"
            for name, version in request.pins
        ]
        (folder / "wanted.txt").write_text("".join(f"{requirement}\n" for requirement in request.requirements))
        (folder / "pins.txt").write_text("\n".join(pins))
        arguments = ["compile", "wanted.txt", "--no-header", "--annotation-style=line"]
        arguments += ["--overrides" if request.forced else "--constraints", "pins.txt"]
        if self.index.wheel_dir:
            arguments += ["--find-links", str(self.index.wheel_dir)]
        return arguments

    def _for_cpu(self, lock: Lock, request: EnvironmentRequest, needs: Mapping[str, set[str]]) -> Lock:
        """Leave out what only torch needs, and only for a card.

        The main index's torch does not import without its CUDA libraries, but does without triton.
        """
        builds = self._torch_builds.family(lock, "cpu")

        def is_for_a_card(name: str) -> bool:
            return name == "triton" or bool(builds and _CUDA_RUNTIME.fullmatch(name))

        needed: set[str] = set()
        waiting = [requirement.name for requirement in request.requirements]
        while waiting:
            if (user := waiting.pop()) not in needed:
                needed.add(user)
                waiting += (name for name in needs.get(user, ()) if not (user in TORCH_FAMILY and is_for_a_card(name)))
        pins = tuple(
            Pin(name, builds[name][0] if name in builds else version)
            for name, version in lock.packages.items()
            if name in needed or not is_for_a_card(name)
        )
        return replace(lock, pins=pins)


def _lines(pins: Iterable[tuple[str, str]]) -> str:
    """A build such as `+cpu` may be in the wheel folder, or only on an index that uv is not given."""
    return "".join(f"{name}=={each}\n" for name, version in pins for each in (version, Version(version).public))
