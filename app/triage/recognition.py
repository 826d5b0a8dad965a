"""The first answer, which needs no run."""

from datetime import UTC, datetime

from app.domain.advice import Advice
from app.domain.case import Case
from app.domain.errors import RefusedInput
from app.domain.failure import Failure
from app.domain.findings import Findings, Verdict
from app.domain.reading import Kind, Reading
from app.matching import Matcher
from app.matching.signature import signature_of
from app.matching.symptoms import stand_in_for
from app.store.records import Opening, Recognition, Submission
from app.triage.admission import admit
from app.triage.conversation import has_text, reading_of
from app.triage.fixes import fix_votes_of
from app.triage.own_names import in_own_names

_QUESTION = "The report reads as a question and shows no failure to reproduce."
_NOT_ASKED = "The report was submitted to be read and matched only."


def admit_first(submission: Submission) -> Submission:
    """Like `admit`, for a submission that has nothing before it and so must hold some text."""
    admitted = admit(submission, datetime.now(UTC).date())
    if not has_text(admitted):
        raise RefusedInput("The report is empty. Send a script, a traceback or a whole post.")
    return admitted


def recognise(matcher: Matcher, reading: Reading, findings: Findings, project: str | None) -> Recognition:
    stand_in = stand_in_for(reading, findings, project)
    failure = stand_in or findings.failure or reading.failure
    if failure is None:
        return Recognition(Advice(), None)
    advice = in_own_names(matcher.advise(failure, reading.environment), reading)
    fix_votes = tuple(fix_votes_of(advice, matcher.find))
    signature = signature_of(failure)
    return Recognition(
        advice,
        signature.fingerprint,
        fix_votes,
        stand_in,
        signature.equivalent_fingerprints,
        signature.core_fingerprint,
    )


def match_only(matcher: Matcher, submission: Submission) -> tuple[Reading, Recognition]:
    admitted = admit_first(submission)
    reading = reading_of(matcher, [admitted])
    return reading, recognise(matcher, reading, Findings(), admitted.project)


def opening_of(matcher: Matcher, case: Case, *, run: bool) -> Opening:
    findings = first_findings(case, run=run)
    return Opening(case, recognise(matcher, case.reading, findings, case.project), findings)


def first_findings(case: Case, *, run: bool) -> Findings:
    """They have a verdict unless an investigation follows."""
    if case.reading.kind is Kind.QUESTION:
        return Findings(Verdict.NOT_ATTEMPTED, _QUESTION)
    return Findings() if run else Findings(Verdict.NOT_ATTEMPTED, _NOT_ASKED)


def failure_to_match(reading: Reading, findings: Findings, project: str | None) -> Failure | None:
    return stand_in_for(reading, findings, project) or findings.failure or reading.failure
