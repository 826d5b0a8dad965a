"""Runs the proofs of known issues."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from app.catalog import KnownIssue
from app.catalog.known_issue import Proof
from app.catalog.recordings import Recording, fixes_digest, read_recordings, record, recording_of, save_recording
from app.domain.case import Case
from app.domain.environment import Lock
from app.domain.failure import Failure
from app.domain.findings import Findings
from app.domain.program import Program
from app.domain.reading import StatedEnvironment
from app.domain.requirement import parse_requirement
from app.domain.run import Observation, Run
from app.intake import read
from app.matching import Matcher
from app.settings import Settings
from workers.environments.request import EnvironmentRequest, Unbuildable, end_of
from workers.investigation.investigation import try_known_fixes
from workers.investigation.running.runner import Runner
from workers.lab.protocol import Lab


@dataclass(frozen=True)
class ProofResult:
    """`fault` is None when the proof holds. Only then is there a `recording` of what the failing side raised."""

    fault: str | None
    recording: Recording | None = None
    output: str = ""


class _Unkept:
    """The journal of a report that nobody will read."""

    def runs(self) -> list[Run]:
        return []

    def record(self, run: Run) -> None: ...

    def publish(self, findings: Findings) -> None: ...


class Prover:
    def __init__(self, lab: Lab, matcher: Matcher, settings: Settings) -> None:
        self._lab = lab
        self._matcher = matcher
        self._settings = settings
        self._held = settings.cache_dir / "proofs"
        self._locks: dict[EnvironmentRequest, Lock] = {}

    def prove(self, issue: KnownIssue, proof: Proof) -> ProofResult:
        """The script must fail in a way that matches this issue first, and the fixed side must pass."""
        result = self._prove(issue, proof)
        self._note(issue, result.recording)
        return result

    def recall(self, issue: KnownIssue) -> ProofResult | None:
        """Judge the entry on what its proof raised when it last held, here or as shipped, if the proof is unchanged."""
        recording = recording_of(issue)
        with suppress(OSError, ValueError):
            recording = recording_of(issue, read_recordings(self._held / f"{issue.id}.jsonl")) or recording
        if recording is None:
            return None
        fault = self._mismatch(issue, recording.failure, recording.environment)
        return ProofResult(fault, None if fault else recording)

    def with_its_fix(self, issue: KnownIssue, proof: Proof, recording: Recording) -> Recording:
        """Send the proof as a report, and note the first of this issue's fixes that a run verifies."""
        if recording.fixes == fixes_digest(issue):
            return recording
        versions = "\n".join(proof.requirements)
        blocks = f"```python\n{proof.script.strip()}\n```\n\n```\n{recording.failure.headline}\n```"
        post = f"{blocks}\n\nPython {proof.python}\n\n```\n{versions}\n```"
        today = datetime.now(UTC).date()
        case = Case(read(post), proof.date or today, today, trusted=True)
        can_be_tried = any(fix.requirements or fix.python or fix.rewrites or fix.recipes for fix in issue.fixes)
        runner = Runner(self._lab, _Unkept(), self._settings)
        fixes = try_known_fixes(runner, case, self._matcher.advise) if can_be_tried else ()
        fix = next((each.summary for each in fixes if each.verified), None)
        noted = recording.model_copy(update={"fixes": fixes_digest(issue), "fix": fix})
        self._note(issue, noted)
        return noted

    def _note(self, issue: KnownIssue, recording: Recording | None) -> None:
        note = self._held / f"{issue.id}.jsonl"
        with suppress(OSError):
            if recording:
                self._held.mkdir(parents=True, exist_ok=True)
                save_recording(recording, note)
            else:
                note.unlink(missing_ok=True)

    def _mismatch(self, issue: KnownIssue, failure: Failure, environment: StatedEnvironment) -> str | None:
        first = next((match.id for match in self._matcher.advise(failure, environment).matches), None)
        return None if first == issue.id else f"{failure.headline} matches {first or 'nothing'}"

    def _prove(self, issue: KnownIssue, proof: Proof) -> ProofResult:
        try:
            lock, failing = self._run(proof, proof.script, proof.python, proof.requirements)
            if failing.limit or not failing.failures:
                fault = f"the script hit the limit on {failing.limit}" if failing.limit else "the script passed"
                return ProofResult(fault, output=failing.output)
            failure = failing.failures[0]
            if mismatch := self._mismatch(issue, failure, StatedEnvironment(lock.python, lock.packages)):
                return ProofResult(mismatch, output=failing.output)
            requirements = proof.requirements if proof.fixed_requirements is None else proof.fixed_requirements
            _, fixed = self._run(
                proof, proof.fixed_script or proof.script, proof.fixed_python or proof.python, requirements
            )
        except Unbuildable as error:
            return ProofResult(f"an environment cannot be built: {error}")
        if not fixed.exited_cleanly:
            cause = fixed.failures[0].headline if fixed.failures else f"the limit on {fixed.limit}"
            return ProofResult(f"the fixed side fails: {cause}", output=fixed.output)
        return ProofResult(None, record(issue, proof, failure, lock), failing.output)

    def _run(self, proof: Proof, script: str, python: str, texts: tuple[str, ...]) -> tuple[Lock, Observation]:
        requirements = tuple(map(parse_requirement, texts))
        pins = tuple((each.name, version) for each in requirements if (version := each.pinned_version))
        request = EnvironmentRequest(python, requirements, end_of(proof.date or datetime.now(UTC).date()), pins)
        if request not in self._locks:
            self._locks[request] = self._lab.resolve(request)
        return self._locks[request], self._lab.execute(
            Program(script), self._locks[request], self._settings.run_seconds
        )
