"""The steps from a post's script to a program, in order."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from app.domain.case import Case
from app.domain.findings import Repair
from app.domain.program import Program
from app.domain.reading import Reading, Script
from app.matching.sameness import same_failure
from app.replies import departures, lacks, verdicts
from app.source.edits import diff, edited, with_opening
from app.source.modules import outside_imports
from app.source.parsing import is_python_2, parse
from workers.investigation.complete.data_sets import with_stand_ins
from workers.investigation.complete.draft import Draft
from workers.investigation.complete.excerpts import with_excerpts
from workers.investigation.complete.guesses import numbers_in
from workers.investigation.complete.history import with_history
from workers.investigation.complete.layout import program_of, started_by, with_paths
from workers.investigation.complete.names import with_names
from workers.investigation.complete.preambles import preamble_of
from workers.investigation.complete.printouts import with_printouts
from workers.investigation.complete.syntax import with_indentation, with_print_calls, without_stray_indentation
from workers.investigation.complete.tidying import tidied
from workers.investigation.complete.training import with_training_data
from workers.investigation.reproduce.reproducer import Reproducer
from workers.investigation.running import inspection
from workers.investigation.running.runner import Runner

_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")


def complete(runner: Runner, reproducer: Reproducer, case: Case, script: Script) -> Draft:
    reading = case.reading
    is_cleaned = script.code.split() != script.pasted.split()
    repairs = (Repair(departures.CLEANED, diff(script.pasted, script.code)),) if is_cleaned else ()
    draft = Draft(program_of(script, reading), repairs)
    draft = tidied(_parsing(draft, reading), reproducer.is_available)
    if script.is_session:
        draft = draft.changed(departures.HISTORY, with_history(draft.program, script.pasted))
    draft = with_stand_ins(with_paths(with_excerpts(draft, case)))
    draft, undefined = with_names(draft, runner, reproducer, case)
    draft, undefined = with_printouts(draft, undefined, reading)
    draft = with_training_data(draft, undefined, reading, partial(_first_to_raise, runner, reproducer, reading))
    draft = _with_openings(draft, reproducer, reading)
    return started_by(draft, script, has_gpu=runner.lab.has_gpu)


def _first_to_raise(runner: Runner, reproducer: Reproducer, reading: Reading, programs: Sequence[Program]) -> int:
    reported, lock = reading.failure, reproducer.lock_for(programs[0])
    if not reported or not lock:
        return 0
    raised = inspection.try_variants(runner, lock, programs, sorted(numbers_in(reported.message)))
    return min((index for index, seen in raised.items() if same_failure(replace(reported, frames=()), seen)), default=0)


def _parsing(draft: Draft, reading: Reading) -> Draft:
    text, failure = draft.program.script, reading.failure
    if parse(text) or (failure and failure.type in _SYNTAX_ERRORS and not failure.library_frames):
        return draft
    if is_python_2(text) and (ported := with_print_calls(text)):
        return replace(draft.changed(departures.PORTED, edited(draft.program, ported)), if_absent=verdicts.PYTHON_2)
    if indented := with_indentation(text) or without_stray_indentation(text):
        program = replace(draft.program, script=indented)
        return replace(draft.changed(departures.INDENTED, program), if_absent=lacks.INDENTATION)
    return draft


def _with_openings(draft: Draft, reproducer: Reproducer, reading: Reading) -> Draft:
    texts = [draft.program.script, *(failure.headline for failure in reading.failures)]
    texts += [content for _, content in draft.program.files if isinstance(content, str)]
    imported = (reproducer.packages.distribution(each.module) for each in outside_imports(draft.program))
    for package in filter(None, dict.fromkeys(imported)):
        if (preamble := preamble_of(package)).opening and not any(re.search(preamble.unless, each) for each in texts):
            draft = draft.changed(departures.set_up(package), with_opening(draft.program, preamble.opening))
            draft = replace(draft, if_absent=draft.if_absent or lacks.set_up(package))
    return draft
