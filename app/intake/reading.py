"""Put the parts of intake together into one reading of a report."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from app.distributions import distribution_of, is_standard_library
from app.domain.failure import Failure
from app.domain.program import Files
from app.domain.reading import Command, Kind, Missing, Reading, Role, Script, StatedEnvironment
from app.domain.symptom import SymptomKind
from app.intake.failures.frames import PYTHON
from app.intake.failures.messages import MAX_MESSAGE
from app.intake.failures.ranking import output_lines, rank
from app.intake.failures.sightings import Evidence, Sighting
from app.intake.failures.tracebacks import Scan, scan
from app.intake.failures.untyped import KnownAt, catalogued_sightings, untyped_sightings
from app.intake.notebooks import notebook_text
from app.intake.programs.commands import typed_answers
from app.intake.programs.data import counts_in, numbers_in, printouts_in, shapes_in
from app.intake.programs.installs import installation_in
from app.intake.programs.layout import Given, Layout, laid_out, layout_of
from app.intake.questions import is_question, is_request, says_it_failed
from app.intake.requirements import Requested, requested
from app.intake.scripts.code_blocks import FILE_LABEL, Block, code_blocks
from app.intake.scripts.plain_code import PROMPT, dedent, plain_code
from app.intake.scripts.ranking import MAX_SCRIPTS, Candidate, rank_scripts
from app.intake.symptoms.account import Account
from app.intake.symptoms.claims import claimed
from app.intake.symptoms.complaint import Complaint, complaint_of
from app.intake.symptoms.cues import has
from app.intake.symptoms.passages import Passage, hidden_lines, passages_of
from app.intake.symptoms.testing import command_in, failed_tests_in, file_in
from app.intake.symptoms.warning_lines import without_warning
from app.intake.text import long_logs
from app.intake.text.lines import Line, fenced, split_lines
from app.intake.threads import Thread, thread_of
from app.intake.versions.compared import Comparison, timings_compared
from app.intake.versions.environment import stated_environment
from app.intake.versions.listings import Listings, listings_in, only_describes, only_sets_values
from app.intake.versions.prose import good_versions, tells_of_an_upgrade
from app.intake.versions.system import stated_system
from app.intake.versions.tables import listed_versions
from app.source.imports import imports_of
from app.source.modules import python_files

_NOT_PROSE = re.compile(r"```|\S+[ =]+[\d.]+\S*")


@dataclass(frozen=True)
class _Post:
    """`lines` are as pasted and `printed` as a program printed them. `code` has the numbers of the source lines.

    `blocks` are all that parse as code, and `passages` are the whole post in order.
    """

    lines: list[Line]
    printed: list[Line]
    scan: Scan
    blocks: list[Block]
    code: frozenset[int]
    passages: list[Passage]
    thread: Thread
    listings: Listings
    notes: tuple[str, ...]
    layout: Layout


def read(text: str, known_at: KnownAt | None = None, *, project: str | None = None) -> Reading:
    """Read a whole post that has been masked. No text makes this raise. `known_at` is asked when no failure shows."""
    return _read(text, known_at, Given(project=project))


def _read(text: str, known_at: KnownAt | None, given: Given) -> Reading:
    post = _post(notebook_text(text) or text, given)
    sightings, prose = _sightings(post, known_at), _opening_prose(post)
    is_only_named = all(sighting.evidence == Evidence.TYPE_ONLY for sighting in sightings)
    if sightings and is_only_named and (is_request(prose) or has("on_purpose", prose)):
        sightings = []
    reading, complaint = _reading(post, sightings, given)
    if reading.failures or reading.complaint:
        return reading
    is_other = complaint.is_other and not is_request(prose)
    if is_other or is_question(prose, has_script=bool(post.blocks or reading.scripts)):
        return replace(reading, kind=Kind.QUESTION, missing=())
    return reading


def read_parts(
    *,
    text: str = "",
    script: str = "",
    traceback: str = "",
    known_at: KnownAt | None = None,
    project: str | None = None,
    files: Files = (),
    earlier: Files = (),
    command: str = "",
) -> Reading:
    """Read a report whose parts came apart from its text. They count before anything in the text.

    `earlier` are the files that came before a follow-up.
    """
    apart = Given(files, earlier, command, project)
    script, traceback = (part if part.strip() else "" for part in (script, traceback))
    if not script and not traceback:
        return _read(text, known_at, apart)
    parts = [fenced(part, label) for part, label in ((traceback, "output"), (script, FILE_LABEL)) if part]
    post = _post("\n".join([*parts, notebook_text(text) or text]), apart)
    sightings = _sightings(post, known_at)
    if traceback:
        end = next((line.number for line in post.lines[1:] if line.fence is None), len(post.lines))
        sightings = _with_given(sightings, traceback, end)
        post = replace(post, thread=replace(post.thread, starts=(end, *post.thread.starts)))
    reading, _ = _reading(post, sightings, apart, opening_ends=len(post.lines))
    if not script or any(each.tool for each in reading.scripts):
        return reading
    pasted = dedent(re.sub(r"\r\n?", "\n", script).removeprefix("\ufeff"))
    code = pasted if _blames_a_character(reading.failure) else plain_code(pasted)
    given = next((replace(each, pasted=pasted) for each in reading.scripts if each.code == code), Script(code, pasted))
    others = (other for other in reading.scripts if other.code != code)
    missing = tuple(item for item in reading.missing if item != Missing.SCRIPT)
    return replace(reading, scripts=(given, *others)[:MAX_SCRIPTS], missing=missing)


def _post(text: str, given: Given) -> _Post:
    lines = split_lines(text)
    printed = output_lines(lines)
    scanned = scan(printed)
    hidden = hidden_lines(lines)
    blocks = [block for block in code_blocks(lines, scanned.output) if block.lines.start not in hidden]
    passages = passages_of(lines, blocks, hidden)
    layout = layout_of(passages, lines, scanned.output, given)
    code = frozenset(number for block in blocks for number in _source_lines(block, lines))
    if layout.taken or layout.block:
        blocks = [block for block in blocks if layout.taken.isdisjoint(block.lines)]
        blocks = [layout.block] if layout.block else blocks
        passages = passages_of(lines, blocks, hidden | layout.taken)
    notes = (long_logs.NOTE,) if text.count("\n") >= long_logs.MAX_LINES else ()
    thread = thread_of(lines, code | scanned.output)
    return _Post(lines, printed, scanned, blocks, code, passages, thread, listings_in(printed), notes, layout)


def _reading(
    post: _Post, sightings: list[Sighting], given: Given, opening_ends: int | None = None
) -> tuple[Reading, Complaint]:
    ranked = rank(sightings, post.thread.starts)
    failures = tuple(sighting.failure for sighting in ranked)
    main = ranked[0] if ranked else None
    wanted = requested(post.lines)
    listed = {version: name for _, name, version in listed_versions(post.printed)}
    own = [each for each in post.passages if each.block or each.lines[0].number not in post.thread.by_others]
    told = claimed(own, post.blocks, _error_lines(sightings), listed)
    command = command_in([Line(0, f"$ {given.command}")]) or command_in(post.lines)
    failed_tests = failed_tests_in(post.printed)
    end = opening_ends or _opening_end(post)
    opening = [passage for passage in post.passages if passage.lines[0].number < end]
    account = Account(opening, told.blocks, told.comments, main, failed_tests)
    complaint = complaint_of(account)
    blocks = [block for block in told.blocks if complaint.kind or not block.is_inline]
    candidates = rank_scripts(blocks, None if complaint.kind else main, post.thread.starts, complaint.kind)
    candidates = [each for each in candidates if not _is_listing(each, post, main, complaint.kind)]
    failure = failures[0] if failures else None
    scripts = [candidate.script(as_pasted=_blames_a_character(failure)) for candidate in candidates]
    scripts = _with_typed_input(laid_out(scripts, post.layout, failure, opening), post)
    if complaint.kind is SymptomKind.TEST_FAILURE and scripts and not scripts[0].name:
        scripts[0] = replace(scripts[0], name=file_in(command))
    project = given.project or next((each.tool for each in scripts if each.tool), None)
    project = project or (_only_import(post) if complaint.kind else None)
    timed = timings_compared(account.printed) if complaint.kind is SymptomKind.SLOWDOWN else None
    comparison = (timed or told.comparison) if complaint.kind else None
    environment = _environment(_apart_from(complaint.warning, post), failures, wanted, project, comparison)
    missing = _missing(failure, candidates[0] if candidates else None, environment, complaint.kind)
    is_install = complaint.kind is SymptomKind.INSTALL
    needs_data = any(each.undefined for each in candidates) or any(
        re.search(r"read_|load|class |def |Sequential", each.code) for each in scripts
    )
    reading = Reading(
        Kind.FAILURE,
        failures,
        tuple(scripts),
        environment,
        wanted.requirements,
        tuple(item for item in missing if item is not Missing.SCRIPT or (candidates or not scripts)),
        post.notes + wanted.notes,
        complaint.kind,
        complaint.warning,
        command,
        failed_tests,
        says_it_fails=bool(complaint.kind) and says_it_failed(_opening_prose(post)),
        says_it_changed=tells_of_an_upgrade(_opening_prose(post)),
        good_versions=good_versions(_opening_prose(post)),
        files=post.layout.files,
        lists_all=wanted.is_a_file,
        installation=installation_in(post.printed, wanted.requirements) if is_install else None,
        printouts=printouts_in(own) if needs_data or not scripts else (),
        shapes=shapes_in("\n".join(_outside_errors(post))) if needs_data or not scripts else (),
        counts=counts_in(_opening_prose(post)) if needs_data else (),
        numbers=numbers_in(_opening_prose(post)) if needs_data else (),
        excerpts=main.excerpts if main else (),
    )
    return reading, complaint


def _with_typed_input(scripts: list[Script], post: _Post) -> list[Script]:
    if not scripts or (scripts[0].command and scripts[0].command.typed):
        return scripts
    typed = typed_answers(scripts[0].code, post.lines, post.code)
    words = scripts[0].command.words if scripts[0].command else ()
    return [replace(scripts[0], command=Command(words, typed)), *scripts[1:]] if typed else scripts


def _outside_errors(post: _Post) -> Iterator[str]:
    return (line.text for line in post.lines[:2000] if line.number not in post.scan.output)


def _is_listing(candidate: Candidate, post: _Post, main: Sighting | None, complaint: SymptomKind | None) -> bool:
    """Code that prints versions is a script only if it may be what failed, or printed something unexpected."""
    last = candidate.blocks[-1]
    if not only_describes(candidate.blocks):
        fence = post.lines[last.lines.start].fence
        above = (each for each in post.blocks if fence and fence.number <= each.lines.start < last.lines.start)
        return only_sets_values(last) and only_describes(list(above)[:1])
    if complaint is SymptomKind.WARNING or any(claim.role is Role.EXPECTED for claim in last.claims):
        return False
    if main is None and complaint in (None, SymptomKind.WRONG_RESULT):
        return True
    has_printed = any(number in post.listings.versions for number in range(last.lines.start, last.lines.stop + 8))
    return has_printed and not (main and any(source in last.code for source in main.sources))


def _error_lines(sightings: list[Sighting]) -> frozenset[int]:
    shown = (each for each in sightings if each.frames or each.evidence >= Evidence.KNOWN_MESSAGE)
    return frozenset(number for each in shown for number in range(each.first, each.last + 1))


def _only_import(post: _Post) -> str | None:
    """Code that uses one package is about that one."""
    modules = {module for block in post.blocks if block.outline for module in block.outline.imports}
    imported = {distribution_of(module) for module in modules if not is_standard_library(module)}
    return imported.pop() if len(imported) == 1 else None


def _source_lines(block: Block, lines: list[Line]) -> list[int]:
    """Return the lines of a block that are code, which in a session is not all of them."""
    typed = {number for number in block.lines if PROMPT.match(lines[number].text)}
    if not typed or block.code == block.pasted:
        return list(block.lines)
    kept = {line.strip() for line in block.code.split("\n")}
    return [number for number in block.lines if number in typed or lines[number].text.strip(" .:") in kept]


def _sightings(post: _Post, known_at: KnownAt | None) -> list[Sighting]:
    typed = [sighting for sighting in post.scan.sightings if not _is_source(sighting, post)]
    typed = [sighting for sighting in typed if not _is_listed(sighting, post.listings)]
    unread = [index for index in post.scan.unread if post.printed[index].number not in post.code]
    failed = not typed and says_it_failed(_opening_prose(post))
    untyped = untyped_sightings(post.printed, unread, says_it_failed=failed)
    found = [*typed, *(sighting for sighting in untyped if not _is_listed(sighting, post.listings))]
    if found or not known_at:
        return found
    # An error that somebody else quotes in reply to a question does not make it a report.
    own = [index for index in unread if post.printed[index].number not in post.thread.by_others]
    return [each for each in catalogued_sightings(post.printed, own, known_at) if not _is_listed(each, post.listings)]


def _is_listed(sighting: Sighting, listings: Listings) -> bool:
    """Say whether what looks like an error is a row of a listing, such as `numba: not installed`."""
    if sighting.evidence == Evidence.QUOTED_TEXT:
        return sighting.first in listings.rows
    return not sighting.frames and sighting.first in listings.absent


def _is_source(sighting: Sighting, post: _Post) -> bool:
    """Say whether what looks like an error is a string or a docstring in the reporter's code."""
    if sighting.first not in post.code or sighting.evidence == Evidence.TRACEBACK:
        return False
    _, sign, comment = post.lines[sighting.first].text.partition("#")
    return not sign or (sighting.type or "") not in comment


def _with_given(sightings: list[Sighting], traceback: str, end: int) -> list[Sighting]:
    """Make sure that the traceback field, which ends at line `end`, gives a failure even as a bare message."""
    own = [sighting for sighting in sightings if sighting.first < end]
    if not own:
        own = [Sighting(Evidence.KNOWN_MESSAGE, 1, end, None, traceback.strip()[:MAX_MESSAGE])]
    elif all(sighting.evidence < Evidence.KNOWN_MESSAGE for sighting in own):
        own = [replace(sighting, evidence=Evidence.KNOWN_MESSAGE) for sighting in own]
    return own + [sighting for sighting in sightings if sighting.first >= end]


def _blames_a_character(failure: Failure | None) -> bool:
    """When a curly quote is the reported error, straightening it would hide the failure."""
    return failure is not None and failure.message.startswith(("invalid character", "invalid non-printable"))


def _apart_from(warning: Failure | None, post: _Post) -> _Post:
    """A sentence that quotes a warning may go on to state versions."""
    told = {line.number: words for line in post.printed if (words := without_warning(line, warning))}
    scanned = replace(post.scan, output=post.scan.output.difference(told))
    return replace(post, printed=[told.get(line.number, line) for line in post.printed], scan=scanned)


def _environment(
    post: _Post, failures: tuple[Failure, ...], wanted: Requested, project: str | None, comparison: Comparison | None
) -> StatedEnvironment:
    imports = {module.partition(".")[0] for block in post.blocks if block.outline for module in block.outline.imports}
    sources = python_files(post.layout.files).values()
    imports |= {each.module.partition(".")[0] for source in sources for each in imports_of(source)}
    seen = {frame.package for failure in failures for frame in failure.frames if frame.package}
    seen |= {module.lower().replace("_", "-") for module in imports if module}
    seen |= {project} if project else set()
    pins = [(item.name, item.pinned_version) for item in wanted.requirements if item.pinned_version]
    pins += [(PYTHON, wanted.python)] if wanted.python else []

    def stated_in(lines: list[Line]) -> StatedEnvironment:
        stated = stated_environment(
            lines,
            output=post.scan.output,
            code=post.code,
            packages_seen=seen,
            pins=pins,
            project=project,
            comparison=comparison,
        )
        return replace(
            stated, system=stated_system("\n".join(line.text for line in lines if line.number not in post.code))
        )

    thread = post.thread
    own = stated_in([line for line in post.printed if line.number not in thread.by_others])
    if thread.by_others and not thread.reporter_is_named and not own.packages:
        return stated_in(post.printed)
    return own


def _missing(
    failure: Failure | None, best: Candidate | None, environment: StatedEnvironment, complaint: SymptomKind | None
) -> tuple[Missing, ...]:
    if complaint is SymptomKind.INSTALL:
        return () if environment.python else (Missing.VERSIONS,)
    imports = (module for block in best.blocks if block.outline for module in block.outline.imports) if best else ()
    blames_a_package = failure is not None and failure.package not in (None, PYTHON)
    python_is_all = best is not None and not blames_a_package and not any(map(distribution_of, imports))
    lacking = {
        Missing.SCRIPT: best is None or (bool(best.undefined) and not (failure and failure.type == "NameError")),
        Missing.TRACEBACK: not complaint and (failure is None or not failure.frames or not failure.headline),
        Missing.VERSIONS: not environment.packages and not (environment.python and python_is_all),
    }
    return tuple(item for item in Missing if lacking[item])


def _opening_prose(post: _Post) -> str:
    """Return the words of the first post. What goes wrong in a reply to a question is not the report."""
    end = _opening_end(post)
    return "\n".join(line.text for line in _prose_lines(post) if line.number < end)


def _opening_end(post: _Post) -> int:
    first_lines = list(islice(_prose_lines(post), 2))
    title_ends = first_lines[1].number if len(first_lines) > 1 else 0
    return next((start for start in post.thread.starts if start > title_ends), len(post.lines))


def _prose_lines(post: _Post) -> Iterator[Line]:
    code = {number for block in post.blocks for number in block.lines}
    for line in post.lines:
        if line.text and not line.fence and line.number not in code and not _NOT_PROSE.fullmatch(line.text[:80]):
            yield line
