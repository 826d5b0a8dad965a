"""One case from a report's submissions, of which the later add to and correct the earlier."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import reduce

from app import intake
from app.domain.case import Case
from app.domain.reading import Kind, Missing, Reading, Role, Script, StatedEnvironment
from app.domain.requirement import parse_requirement
from app.domain.symptom import SymptomKind
from app.intake.masking import note_on
from app.matching import Matcher
from app.store.records import Submission
from app.triage.known_messages import known_at


def has_text(submission: Submission) -> bool:
    return bool(submission.text or submission.script or submission.traceback or submission.files or submission.command)


def case_of(
    matcher: Matcher, submissions: Sequence[Submission], *, first_day: date, today: date, trusted: bool
) -> Case:
    newest_first = submissions[::-1]
    return Case(
        reading=reading_of(matcher, submissions),
        reported_at=next((each.reported_at for each in newest_first if each.reported_at), first_day),
        today=today,
        matrix=next((each.matrix for each in newest_first if each.matrix), {}),
        trusted=trusted,
        project=_project(submissions),
        # Otherwise a pull request's author could push new code, and have it built by editing their report.
        candidates=submissions[-1].candidates,
    )


def _project(submissions: Sequence[Submission]) -> str | None:
    return next((each.project for each in reversed(submissions) if each.project), None)


def wants_run(submissions: Sequence[Submission]) -> bool:
    return next((each.run for each in reversed(submissions) if each.run is not None), True)


def reading_of(matcher: Matcher, submissions: Sequence[Submission]) -> Reading:
    """Each is read alone, so that a fence left open in one cannot swallow the next."""
    readings: list[Reading] = []
    for each in submissions:
        if has_text(each):
            parts = {"text": each.text, "script": each.script, "traceback": each.traceback, "command": each.command}
            known, project = known_at(matcher), _project(submissions)
            earlier = tuple(file for reading in readings for file in reading.files)
            reading = intake.read_parts(**parts, files=each.files, earlier=earlier, known_at=known, project=project)
            reading = replace(reading, notes=(*each.notes, *reading.notes))
            script = next((other.scripts[0] for other in reversed(readings) if other.scripts), None)
            is_remark = not (reading.scripts or reading.failures)
            readings.append(_about(script, each.text, reading) if script and is_remark else reading)
        if each.requirements or each.python:
            readings.append(_stated_in_fields(each))
    reading = reduce(_merge, readings)
    if masked := {stand_in: kind for each in submissions for stand_in, kind in each.masked.items()}:
        reading = replace(reading, notes=(note_on(masked), *reading.notes))
    expected = next((each.expected for each in reversed(submissions) if each.expected), "")
    actual = next((each.actual for each in reversed(submissions) if each.actual), "")
    if expected or actual:
        return intake.with_outputs(reading, expected=expected, actual=actual)
    return (
        intake.as_failure(reading)
        if reading.scripts and any(each.matrix or each.candidates for each in submissions)
        else reading
    )


def _about(script: Script, text: str, reading: Reading) -> Reading:
    """A follow-up without code may give the outputs of the script before it."""
    together = intake.read_parts(script=script.pasted, text=text)
    told = together.scripts[0] if together.scripts else script
    if told.code != script.code or set(told.claims) <= set(script.claims):
        return reading
    kind = Kind.FAILURE if together.complaint else reading.kind
    return replace(reading, kind=kind, scripts=(replace(script, claims=told.claims),), complaint=together.complaint)


def _stated_in_fields(submission: Submission) -> Reading:
    requirements = tuple(map(parse_requirement, submission.requirements))
    pins = {each.name: each.pinned_version for each in requirements if each.pinned_version}
    return Reading(Kind.QUESTION, environment=StatedEnvironment(submission.python, pins), requirements=requirements)


def _has_claims(reading: Reading) -> bool:
    return any(script.claims for script in reading.scripts)


def _scripts(earlier: Reading, later: Reading) -> tuple[Script, ...]:
    """A script that is sent again keeps what was said of it."""
    scripts: dict[str, Script] = {}
    corrected = {name for name, _ in later.files} & {script.name for script in later.scripts}
    for script in (*later.scripts, *(each for each in earlier.scripts if each.name not in corrected)):
        newer = scripts.get(script.code, script)
        restated = {(claim.line, claim.role is Role.EXPECTED) for claim in newer.claims}
        kept = (claim for claim in script.claims if (claim.line, claim.role is Role.EXPECTED) not in restated)
        scripts[script.code] = replace(
            newer,
            claims=(*kept, *newer.claims),
            name=newer.name or script.name,
            command=newer.command or script.command,
        )
    return tuple(scripts.values())


def _merge(earlier: Reading, later: Reading) -> Reading:
    # A new version voids an earlier requirement on the package, and a new range an earlier version.
    ranged = {each.name for each in later.requirements if each.specifier}
    restated = ranged | set(later.environment.packages)
    # A corrected requirements file replaces the first.
    dropped = {each.name for each in earlier.requirements if earlier.lists_all and later.lists_all}
    packages = {name: version for name, version in earlier.environment.packages.items() if name not in ranged | dropped}
    kept = [each for each in earlier.requirements if each.name not in restated | dropped]
    # A follow-up's complaint or failure replaces the earlier one, unless it only says that an error is still there.
    told = later if later.complaint or later.failures else earlier
    if earlier.failures and later.complaint is SymptomKind.WRONG_RESULT and not _has_claims(later):
        told = earlier
    merged = Reading(
        kind=Kind.FAILURE if Kind.FAILURE in (earlier.kind, later.kind) else Kind.QUESTION,
        failures=tuple(dict.fromkeys(later.failures + earlier.failures)),
        scripts=_scripts(earlier, later),
        environment=StatedEnvironment(
            later.environment.python or earlier.environment.python,
            {**packages, **later.environment.packages},
            later.environment.system or earlier.environment.system,
        ),
        requirements=tuple(dict.fromkeys([*kept, *later.requirements])),
        notes=tuple(dict.fromkeys(earlier.notes + later.notes)),
        complaint=told.complaint,
        warning=told.warning,
        says_it_fails=told.says_it_fails,
        good_versions=later.good_versions or earlier.good_versions,
        test_command=later.test_command or earlier.test_command,
        failed_tests=later.failed_tests or earlier.failed_tests,
        files=tuple(dict(earlier.files + later.files).items()),
        lists_all=earlier.lists_all or later.lists_all,
        installation=later.installation or earlier.installation,
        excerpts=told.excerpts,
        printouts=later.printouts + earlier.printouts,
        shapes=later.shapes + earlier.shapes,
    )
    supplied = {
        Missing.SCRIPT: bool(merged.scripts),
        Missing.TRACEBACK: merged.complaint is not None
        or any(each.failures and Missing.TRACEBACK not in each.missing for each in (earlier, later)),
        Missing.VERSIONS: bool(merged.environment.packages)
        or any(each.kind is Kind.FAILURE and Missing.VERSIONS not in each.missing for each in (earlier, later)),
    }
    asked_for = {*earlier.missing, *later.missing}
    return replace(merged, missing=tuple(item for item in Missing if item in asked_for and not supplied[item]))
