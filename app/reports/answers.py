"""A stored report as every front end shows it."""

from dataclasses import replace

from app.domain.advice import Advice, Match
from app.domain.findings import Blame, Change, Fix
from app.domain.symptom import SymptomKind
from app.replies.answer import Answer
from app.store.records import Recognition, Report
from app.triage.fixes import by_votes, unverified_fixes


def offered_fixes(recognition: Recognition, tried: tuple[Fix, ...] | None = None) -> tuple[Fix, ...]:
    """Those that an investigation has `tried`, or else the catalog's, in the order that feedback gives them."""
    return by_votes(unverified_fixes(recognition.advice) if tried is None else tried, recognition.fix_votes)


def advice_on(report: Report) -> Advice:
    """Once a later release runs the script as it is, advice that takes the error for the script's own is withdrawn."""
    advice, findings = report.recognition.advice, report.findings
    if findings.blame is Blame.SCRIPT:
        # A verified patch says more than any guess.
        return replace(advice, related=(), hints=())
    if not findings.boundary(Change.FIXED):
        return advice
    verified = {fix.known_issue for fix in findings.fixes or () if fix.verified}

    def holds(match: Match) -> bool:
        return match.is_about_releases or match.id in verified

    matches, related = (tuple(filter(holds, each)) for each in (advice.matches, advice.related))
    return replace(advice, matches=matches, related=related, hints=())


def fixes_of(report: Report) -> tuple[Fix, ...]:
    """No run can verify a fix for a wrong result of which nobody gave the right one."""
    symptom, tried = report.findings.symptom, report.findings.fixes
    if tried and symptom and symptom.kind is SymptomKind.WRONG_RESULT and symptom.expected is None:
        tried = tuple(replace(fix, verified_on=None) for fix in tried)
    kept = advice_on(report).matches
    withdrawn = {match.id for match in report.recognition.advice.matches if match not in kept}
    return tuple(fix for fix in offered_fixes(report.recognition, tried) if fix.known_issue not in withdrawn)


def answer_of(report: Report) -> Answer:
    return Answer(
        reading=report.case.reading,
        advice=advice_on(report),
        findings=report.findings,
        runs=report.runs,
        fixes=fixes_of(report),
        requested_axes=tuple(report.case.matrix),
        ended=report.status.ended,
        error=report.error,
        has_candidates=bool(report.case.candidates),
        is_a_duplicate=report.is_a_duplicate,
    )
