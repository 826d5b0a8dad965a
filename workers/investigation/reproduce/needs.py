"""Decides what to install for a script."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from packaging.utils import canonicalize_name

from app.distributions import distribution_of, is_standard_library, modules_of, well_known
from app.domain.case import Case
from app.domain.program import Program
from app.domain.requirement import Requirement
from app.replies import departures, lacks
from app.settings import Settings
from app.source.modules import outside_imports
from workers.investigation.bisect.timeline import stated_release
from workers.lab.protocol import Lab

# These have the same modules and versions, and need neither a screen nor a compiler.
_STAND_INS = {
    "opencv-python": "opencv-python-headless",
    "opencv-contrib-python": "opencv-contrib-python-headless",
    "psycopg2": "psycopg2-binary",
}
_MAX_REQUIREMENTS = 40


class NotInstallable(Exception):
    """The message tells the reporter why, and what to do."""


@dataclass(frozen=True)
class Needs:
    """`stated` are the reporter's versions, under the names that get installed.

    `unused` are the report's requirements that the program does not import.
    """

    requirements: tuple[Requirement, ...]
    stated: Mapping[str, str]
    notes: tuple[str, ...] = ()
    unused: tuple[Requirement, ...] = ()

    def plus(self, *added: Requirement) -> "Needs":
        """Each comes in the range and with the extras that the report asks for."""
        asked = {each.name: each for each in self.unused}
        more = [asked.pop(each.name, each) for each in added]
        return replace(self, requirements=(*self.requirements, *more), unused=tuple(asked.values()))

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(requirement.name for requirement in self.requirements))


class Packages:
    """Maps a case's imports to distributions, and applies the operator's list of open packages."""

    def __init__(self, case: Case, settings: Settings, lab: Lab) -> None:
        self._case = case
        self._settings = settings
        self._lab = lab
        reading = case.reading
        pinned = {each.name: version for each in reading.requirements if (version := each.pinned_version)}
        versions = {**reading.environment.packages, **pinned}
        self._stated = {_STAND_INS.get(name, name): version for name, version in versions.items()}
        self._asked = [_STAND_INS.get(requirement.name, requirement.name) for requirement in reading.requirements]

    def distribution(self, module: str) -> str | None:
        """None for a module that may be the reporter's own: a stranger's package of that name is not the same."""
        top = module.partition(".")[0]
        if not top or is_standard_library(top):
            return None
        if override := self._settings.import_overrides.get(top):
            return canonicalize_name(override)
        declared = (name for name in (*self._asked, *self._stated) if any(_within(module, m) for m in modules_of(name)))
        if known := next(declared, None) or distribution_of(module):
            return _STAND_INS.get(known, known)
        name = canonicalize_name(top)
        return name if name in self._asked or name in self._stated or self._is_vouched_for(name) else None

    def named(self, name: str) -> str | None:
        """The distribution that a message means by the name of a module or a well-known package."""
        package = str(canonicalize_name(name))
        return self.distribution(name) or (_STAND_INS.get(package, package) if _is_well_known(package) else None)

    def mentions(self, package: str) -> bool:
        return package in self._stated

    def states(self, package: str) -> bool:
        """Whether the report gives a version that can be installed, which a development build is not."""
        return package in self._stated and bool(stated_release(self._lab.releases(package), self._stated[package]))

    def refusal(self, package: str) -> str | None:
        """Why the package cannot be installed for this case."""
        if not self.is_open(package):
            return lacks.open_package(package)
        if not self._lab.releases(package):
            return lacks.listed_package(package)
        version = self._stated.get(package)
        is_known = _is_well_known(package) or self._is_vouched_for(package)
        if version and not is_known and not stated_release(self._lab.releases(package), version):
            return lacks.listed_release(package, version)
        return None

    def is_open(self, package: str) -> bool:
        return self._case.trusted or is_open_to_strangers(package, self._settings)

    def needs(self, program: Program) -> Needs:
        """Raises `NotInstallable` when the script cannot start without something that cannot be had."""
        asked, notes = self._installable()
        # The import name of a package that the reporter asked for need not be known; the run will tell.
        unknown = [name for name in asked if not modules_of(name)]
        names: list[str] = []
        for each in outside_imports(program):
            if is_standard_library(each.module) or len(set(names)) >= _MAX_REQUIREMENTS:
                continue
            package = self.distribution(each.module)
            if not (refusal := self.refusal(package) if package else lacks.private_module(each.module)):
                assert package
                names.append(package)
            elif each.required and (package or not unknown):
                raise NotInstallable(refusal)
            elif not package:
                names += unknown
        for tool in (name for name in program.command[:1] if name != "unittest"):
            if refusal := self.refusal(tool):
                raise NotInstallable(refusal)
            # Its plugins take effect without being imported.
            names += [tool, *(name for name in asked if name.startswith(f"{tool}-"))]
        # torch does not declare NumPy, yet `.numpy()` needs it and every real environment has it.
        if "torch" in names and not self.refusal("numpy"):
            names.append("numpy")
        needed = {name: asked.get(name, Requirement(name)) for name in [*(n for n in asked if n in names), *names]}
        unused = tuple(each for name, each in asked.items() if name not in needed)
        return Needs(tuple(needed.values()), self._stated, tuple(notes), unused)

    def _is_vouched_for(self, package: str) -> bool:
        """The caller or the operator has said that this name means the package on the index."""
        return package == self._case.project or package in self._settings.repositories

    def _installable(self) -> tuple[dict[str, Requirement], list[str]]:
        """The report's requirements, and notes on those that are refused. A pin counts as a stated version."""
        asked, notes = {}, []
        for each, name in list(zip(self._case.reading.requirements, self._asked, strict=True))[:_MAX_REQUIREMENTS]:
            if refusal := self.refusal(name):
                notes.append(departures.left_out(refusal))
            else:
                asked[name] = replace(each, name=name, specifier="" if each.pinned_version else each.specifier)
        return asked, notes


def is_open_to_strangers(package: str, settings: Settings) -> bool:
    entries = settings.open_packages
    if package in {canonicalize_name(entry[1:]) for entry in entries if entry.startswith("-")}:
        return False
    if "*" in entries or package in {str(canonicalize_name(entry)) for entry in entries}:
        return True
    return "-*" not in entries and _is_well_known(package)


def _is_well_known(package: str) -> bool:
    return package in well_known() or package in _STAND_INS.values()


def _within(module: str, package: str) -> bool:
    return f"{module}.".startswith(f"{package}.")
