"""The entry that a reproduced report, or a solved thread, suggests. Pure."""

import builtins
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from packaging.specifiers import SpecifierSet
from pydantic import ValidationError

from app.catalog import KnownIssue, Proof
from app.catalog.known_issue import MAX_TEXT_LENGTH, DeclaredFix
from app.catalog.patterns import blanks_in, search
from app.domain.environment import Lock
from app.domain.failure import Failure, Frame
from app.domain.findings import Boundary, Change, Verdict
from app.domain.program import Start
from app.domain.run import Device, Outcome, Run
from app.domain.symptom import SymptomKind
from app.matching.message import on_one_line, tidy
from app.matching.signature import signature_of
from app.matching.symptoms import PSEUDO_TYPES
from app.store.records import Report
from app.store.text import storable

_MAX_TITLE_LENGTH = 200
_MIN_PATTERN_WORDS = 4
_EXAMPLE_FRAMES = 5
_FRAME = re.compile(r"[\w./-]+:\w+")
_PLACEHOLDER = re.compile(r"<(?:url|path|dtype|device|address|shape|n)>")
_LINK = re.compile(r"https://[^\s<>()]+")
# What a script does on the good side of a boundary, and on the bad. A proof can show none of these.
_SIDES = {
    SymptomKind.WRONG_RESULT: ("prints the expected output", "prints a wrong result"),
    SymptomKind.WARNING: ("runs without the warning", "warns"),
    SymptomKind.SLOWDOWN: ("is fast", "is slow"),
    SymptomKind.HANG: ("runs to the end", "hangs"),
    SymptomKind.TEST_FAILURE: ("passes its tests", "fails a test"),
}


def from_report(report: Report) -> KnownIssue | None:
    """None unless the failure was reproduced, matches nothing, and has a boundary or a verified fix."""
    findings, failure = report.findings, report.matched_failure
    verified = [fix for fix in findings.fixes or () if fix.verified]
    if failure is None or findings.verdict is not Verdict.REPRODUCED or report.recognition.advice.matches:
        return None
    if not (findings.boundaries or verified):
        return None
    package = findings.boundaries[0].package if findings.boundaries else failure.package
    fixes = [{"summary": _plain(f.summary), "requirements": f.requirements, "python": f.python} for f in verified]
    sides = _SIDES.get(findings.symptom.kind) if findings.symptom else None
    changes = (_what_changed(each, *sides or ("passes", "fails")) for each in findings.boundaries)
    proof = None if sides else _proof(report)
    unproven = (
        "A proof is a script that raises, which does not show this symptom."
        if sides
        else "The report's runs give no short script that fails and passes without a GPU."
    )
    return _entry(
        failure,
        package,
        cause=" ".join(changes) or "It was reproduced, on no known boundary.",
        affected=_affected([each for each in findings.boundaries if each.package == package]),
        fixes=fixes or [_good_release(each) for each in findings.boundaries],
        proof=proof,
        unproven=None if proof else unproven,
    )


def from_answer(failure: Failure, answer: str, url: str) -> KnownIssue | None:
    return _entry(
        failure,
        failure.package,
        cause="The cause has not been written down. The fix is an answer that was accepted for this failure.",
        fixes=[{"summary": _plain(answer)}],
        links=[url] if _LINK.fullmatch(url) else [],
        unproven="It comes from a solved thread, and nothing was run.",
    )


def _entry(failure: Failure, package: str | None, **fields: Any) -> KnownIssue | None:
    landmarks = _landmarks(failure, package)
    described = {
        "id": "draft",
        "title": storable(failure.headline[:_MAX_TITLE_LENGTH]),
        "package": re.sub(r"[^a-z0-9]+", "-", (package or "").lower()[:80]).strip("-") or "python",
        "types": [failure.type] if failure.type else [],
        "patterns": _patterns(failure),
        "examples": [_example(failure, landmarks)],
        "frames": [f"{frame.file}:{_function(frame)}" for frame in landmarks],
        "needs_frames": bool(landmarks) and _is_general(failure, package),
    }
    try:
        return KnownIssue.model_validate(described | fields)
    except ValidationError:
        # The text is a reporter's or a run's, and may fit no entry.
        return None


def _patterns(failure: Failure) -> list[str]:
    """The message with its values left open. A short one, or a list of calls, has to be the whole message."""
    parts = _PLACEHOLDER.split(signature_of(failure).template)
    pattern = ".+?".join(re.sub(r"([\\.+*?()|\[\]{}^$])", r"\\\1", part).replace("'", "['\"]") for part in parts)
    words = len(re.findall(r"[^\W\d]{2,}", " ".join(parts)))
    if words < _MIN_PATTERN_WORDS or failure.type in PSEUDO_TYPES:
        pattern = rf"^{pattern}\.?$"
    return [pattern] if words and search(pattern, on_one_line(failure.message)) is not None else []


def _landmarks(failure: Failure, package: str | None) -> list[Frame]:
    """The innermost frame in the package, and the innermost in any library, among those that an entry can name."""
    named = [each for each in failure.library_frames if _FRAME.fullmatch(f"{each.file}:{_function(each)}")]
    innermost = [*[each for each in named if each.package == package][-1:], *named[-1:]]
    return [] if failure.type in PSEUDO_TYPES else list(dict.fromkeys(innermost))


def _function(frame: Frame) -> str:
    return (frame.function or "").rpartition(".")[2]


def _is_general(failure: Failure, package: str | None) -> bool:
    """Whether any code could raise it: the type is Python's own, and the message does not name the package."""
    names_it = bool(package) and str(package).lower() in failure.message.lower().replace("_", "-")
    return (failure.type is None or hasattr(builtins, failure.type)) and not names_it


def _example(failure: Failure, landmarks: Sequence[Frame]) -> str:
    """The reporter's own files stay out."""
    last = failure.library_frames[-_EXAMPLE_FRAMES:]
    frames = [
        f'  File "/site-packages/{frame.file}", line {frame.line or 1}, in {frame.function or "<module>"}'
        for frame in (*(each for each in landmarks if each not in last), *last)
    ]
    error = ": ".join(filter(None, (failure.type, tidy(failure.message))))
    return storable("\n".join(["Traceback (most recent call last):", *frames, error] if frames else [error]))


def _plain(text: str) -> str:
    """Keep a shell's `${NAME}` from reading as one of an entry's blanks."""
    text = storable(text[: MAX_TEXT_LENGTH // 2])
    return text.replace("${", "$\u200b{") if blanks_in(text) else text


def _what_changed(boundary: Boundary, good: str, bad: str) -> str:
    passes, fails = f"{good} on {boundary.package} {boundary.good}", f"{bad} on {boundary.package} {boundary.bad}"
    earlier, later = (passes, fails) if boundary.change is Change.BROKE else (fails, passes)
    return f"The script {earlier} and {later}."


def _affected(boundaries: Sequence[Boundary]) -> str:
    def bound(each: Boundary) -> str:
        if each.change is Change.FIXED:
            return f"<{each.good.partition('+')[0]}"
        return f">={each.bad.partition('+')[0]}" if each.exact else f">{each.good.partition('+')[0]}"

    with suppress(ValueError):
        return str(SpecifierSet(",".join(map(bound, boundaries))))
    return ""


def _good_release(boundary: Boundary) -> DeclaredFix:
    summary = f"Use {boundary.package} {boundary.good}."
    if boundary.package == "python":
        return DeclaredFix(summary=summary, python=boundary.good)
    return DeclaredFix(summary=summary, requirements=(f"{boundary.package}=={boundary.good}",))


def _proof(report: Report) -> Proof | None:
    """Both sides are runs that took place: the one behind the verdict, and a verified fix's or a good release's."""
    runs = {run.id: run for run in report.runs}
    failing = runs.get(report.findings.run or "")
    if failing is None or failing.device is Device.CUDA or failing.start is Start.TESTS or failing.files:
        return None
    verifying = [runs.get(fix.verified_on.run) for fix in report.findings.fixes or () if fix.verified_on]
    good = [run for run in report.runs if run.script == failing.script and _is_good(run, report.findings.boundaries)]
    for passing in filter(None, [*verifying, *good]):
        with suppress(ValidationError):
            return Proof(
                python=failing.lock.python,
                requirements=_pins(failing.lock),
                script=failing.script,
                fixed_script=passing.script if passing.script != failing.script else None,
                fixed_requirements=_pins(passing.lock) if passing.lock.pins != failing.lock.pins else None,
                fixed_python=passing.lock.python if passing.lock.python != failing.lock.python else None,
            )
    return None


def _is_good(run: Run, boundaries: Sequence[Boundary]) -> bool:
    versions = {f"python=={run.lock.python}", *_pins(run.lock)}
    return run.outcome is Outcome.PASSED and any(f"{each.package}=={each.good}" in versions for each in boundaries)


def _pins(lock: Lock) -> tuple[str, ...]:
    return tuple(f"{name}=={version.partition('+')[0]}" for name, version in lock.packages.items())
