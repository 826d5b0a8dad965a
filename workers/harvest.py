"""Runs proofs on the releases of other days, to learn how those word the same failure."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date

from app.catalog import KnownIssue
from app.catalog.known_issue import Proof
from app.catalog.recordings import Wording, wording_of
from app.distributions import distribution_of
from app.domain.environment import Lock
from app.domain.failure import Failure
from app.domain.program import Program
from app.domain.reading import StatedEnvironment
from app.domain.requirement import Requirement, parse_requirement
from app.matching import Matcher
from app.matching.signature import signature_of
from app.source.imports import imports_of
from app.source.tracebacks import script_lines
from workers.environments.request import EnvironmentRequest, Unbuildable, end_of
from workers.investigation.bisect.timeline import python_of
from workers.lab.protocol import Lab

# With fewer, a message could be of any failure.
_MIN_WORDS = 4


class Harvester:
    def __init__(self, lab: Lab, matcher: Matcher, seconds: float) -> None:
        self._lab = lab
        self._matcher = matcher
        self._seconds = seconds
        self._locks: dict[EnvironmentRequest, Lock] = {}

    def wordings(self, issue: KnownIssue, known: Sequence[Failure], days: Sequence[date]) -> Iterator[Wording]:
        """Those that are not `known` yet, of which the first is what the proof raises on its own releases."""
        assert issue.proof
        templates = {signature_of(each).template for each in known}
        for day in days:
            with suppress(Unbuildable):
                lock = self._lock(issue.proof, day)
                failure = self._same_failure(issue.proof, known[0], lock)
                template = signature_of(failure).template if failure else ""
                is_new = template not in templates and len(template.split()) >= _MIN_WORDS
                if failure and is_new and self._is_no_other(issue, failure):
                    templates.add(template)
                    yield wording_of(issue, failure, lock)

    def _same_failure(self, proof: Proof, recorded: Failure, lock: Lock) -> Failure | None:
        """It is the same if it ends the same line, and the proof's own fix ends it there too."""
        failing = self._lab.execute(Program(proof.script), lock, self._seconds, forked=True)
        failure = failing.failures[0] if failing.failures and not failing.limit else None
        if not failure or not proof.fixed_script or script_lines(failure) != script_lines(recorded):
            return None
        fixed = self._lab.execute(Program(proof.fixed_script), lock, self._seconds, forked=True)
        return failure if fixed.exited_cleanly else None

    def _is_no_other(self, issue: KnownIssue, failure: Failure) -> bool:
        """Whether the entry is the first match, or none is. One that does not match calls for a pattern."""
        advice = self._matcher.advise(failure, StatedEnvironment())
        return not advice.hints and all(match.id == issue.id for match in advice.matches[:1])

    def _lock(self, proof: Proof, day: date) -> Lock:
        """Of the proof's packages, only NumPy and those that it imports, as others may be younger than the day."""
        imported = {"numpy", *(distribution_of(each.module) for each in imports_of(proof.fixed_script or ""))}
        imported |= {distribution_of(each.module) for each in imports_of(proof.script)}
        names = [parse_requirement(text).name for text in proof.requirements]
        requirements = tuple(Requirement(name) for name in names if {name, name.removesuffix("-headless")} & imported)
        request = EnvironmentRequest(python_of(end_of(day), self._lab.pythons()), requirements, end_of(day))
        if request not in self._locks:
            self._locks[request] = self._lab.resolve(request)
        return self._locks[request]
