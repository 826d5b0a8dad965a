"""The first answer, which needs no run."""

import secrets
from datetime import UTC, datetime

from app.domain.advice import Advice
from app.domain.case import Case
from app.domain.errors import RefusedInput
from app.domain.findings import Findings, Verdict
from app.domain.reading import Kind, Reading
from app.matching import Matcher
from app.matching.signature import signature_of
from app.matching.symptoms import stand_in_for
from app.store.records import Opening, Recognition, Report, Status, Submission
from app.store.text import with_storable_text
from app.triage.admission import admit
from app.triage.conversation import case_of, has_text, reading_of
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


def unstored_report(matcher: Matcher, submission: Submission) -> Report:
    """Read and match a trusted submission. The report is what an empty database would make of it."""
    now = datetime.now(UTC)
    case = case_of(matcher, [admit_first(submission)], first_day=now.date(), today=now.date(), trusted=True)
    opening: Opening = with_storable_text(opening_of(matcher, case, run=False))
    return Report(
        id=secrets.token_hex(16),
        group=secrets.token_hex(8) if opening.recognition.fingerprint else None,
        status=Status.DONE,
        error=None,
        revision=1,
        sequence=1,
        created_at=now,
        finished_at=now,
        case=opening.case,
        recognition=opening.recognition,
        findings=opening.findings,
        runs=(),
    )


def opening_of(matcher: Matcher, case: Case, *, run: bool) -> Opening:
    if case.reading.kind is Kind.QUESTION:
        findings = Findings(Verdict.NOT_ATTEMPTED, _QUESTION)
    else:
        findings = Findings() if run else Findings(Verdict.NOT_ATTEMPTED, _NOT_ASKED)
    return Opening(case, recognise(matcher, case.reading, findings, case.project), findings)
