"""Proposes the releases on the good side of each boundary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from packaging.version import Version

from app.domain.findings import Change
from app.domain.observed import Ending
from app.domain.requirement import Requirement
from app.domain.run import Run
from app.replies.phrases import PYTHON, code, listing, release_name
from workers.investigation.baseline import Baseline
from workers.investigation.bisect.attribution import named_first
from workers.investigation.bisect.axes import LEGACY_SETUPTOOLS, lacks_pkg_resources
from workers.investigation.bisect.culprits import Culprit, Culprits
from workers.investigation.bisect.timeline import final_releases
from workers.investigation.bisect.variations import differences, pins_from, version_in
from workers.investigation.fixes.candidates import Backing, Candidate
from workers.investigation.symptoms.symptom import Presence

_MAX_COMPANIONS = 3


@dataclass(frozen=True)
class GoodReleases:
    culprits: Culprits

    def propose(self, baseline: Baseline) -> Iterator[Candidate]:
        """The smallest upgrade, then the downgrade."""
        found, passing, own = self.culprits.found, self.culprits.passing, baseline.run.lock
        for culprit in (found[change] for change in (Change.FIXED, Change.BROKE) if change in found):
            subject, version = culprit.boundary.package, culprit.boundary.good
            if subject == PYTHON:
                yield _with_fallbacks(baseline, culprit, [], version)
            else:
                pythons = baseline.variations.pythons_for(baseline.variations.release(subject, version), own.python)
                changes = [Requirement(subject, f"=={version}")]
                exact = _with_fallbacks(baseline, culprit, changes, next(iter(pythons), own.python))
                yield replace(exact, or_later=self._stays_fixed(baseline, culprit))
        if passing and not found:
            yield Candidate(
                "Go back to the versions with which the script passes",
                tuple(pins_from(passing.lock, differences(passing.lock, own))),
                passing.lock.python if passing.lock.python != own.python else None,
                backing=Backing.BOUNDARY,
            )

    def _stays_fixed(self, baseline: Baseline, culprit: Culprit) -> bool:
        """Whether the newest release passed, and no release after the boundary had the symptom."""
        package, variations = culprit.boundary.package, baseline.variations
        if culprit.boundary.change is not Change.FIXED:
            return False
        ran = (run for run in (culprit.good, *self.culprits.tried.get(package, ())) if package in run.lock.packages)
        seen = {(Version(version_in(run.lock, package)), baseline.judge(run)) for run in ran}
        listed = final_releases(variations.lab.releases(package))
        out = [each.version for each in listed if (each.uploaded or variations.today) <= variations.today]
        is_back = any(presence.is_bad and version > Version(culprit.boundary.good) for version, presence in seen)
        return bool(out) and (Version(max(out).public), Presence.ABSENT) in seen and not is_back


def _with_fallbacks(baseline: Baseline, culprit: Culprit, changes: Sequence[Requirement], python: str) -> Candidate:
    def otherwise(failed: Run) -> Iterator[Candidate]:
        """What else may have to change, fewest changes first: an old release can break with today's dependencies."""
        if lacks_pkg_resources(failed) and LEGACY_SETUPTOOLS not in changes:
            yield _with_fallbacks(baseline, culprit, [*changes, LEGACY_SETUPTOOLS], python)
            return
        good = culprit.good.lock
        current = baseline.run.lock if failed.ending is Ending.UNBUILDABLE else failed.lock
        others = [name for name in differences(good, current) if name not in (PYTHON, culprit.boundary.package)]
        for name in named_first(others, failed.failure)[:_MAX_COMPANIONS]:
            then, now = (Version(version_in(lock, name)) for lock in (good, current))
            if then.major < now.major < 100:
                yield _candidate(baseline, culprit, [*changes, Requirement(name, f"<{then.major + 1}")], python)
            yield _candidate(baseline, culprit, [*changes, *pins_from(good, [name])], python)
        for on_python in (python, good.python):
            yield _candidate(baseline, culprit, [*changes, *pins_from(good, others)], on_python)

    return replace(_candidate(baseline, culprit, changes, python), backing=Backing.BOUNDARY, otherwise=otherwise)


def _candidate(baseline: Baseline, culprit: Culprit, changes: Sequence[Requirement], python: str) -> Candidate:
    subject, version, own = culprit.boundary.package, culprit.boundary.good, baseline.run.lock
    # A dependency that the reporter's lock lacks has no version to compare.
    is_present = subject == PYTHON or subject in own.packages
    is_upgrade = is_present and Version(version) > Version(version_in(own, subject))
    summary = f"{'Upgrade' if is_upgrade else 'Go back'} to {release_name(subject, version)}"
    if companions := [code(str(change)) for change in changes if change.name != subject]:
        summary += f", with {listing(companions)}"
    moved = python if python != own.python else None
    if moved and subject != PYTHON:
        summary += f", on Python {moved}"
    return Candidate(summary, tuple(changes), moved)
