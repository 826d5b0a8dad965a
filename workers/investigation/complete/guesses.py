"""What a run shows, given that a part of its program is a guess. Pure."""

import re
from dataclasses import replace

from app.domain.findings import Verdict
from app.domain.reading import Reading
from app.replies import lacks
from app.source.names import free_names
from workers.investigation.complete.draft import Draft
from workers.investigation.reproduce.reproduction import Reproduction
from workers.investigation.symptoms.claims import Agreement
from workers.investigation.symptoms.prints import Prints
from workers.investigation.symptoms.raises import Raises


def allowing_for_guesses(result: Reproduction, draft: Draft, reading: Reading) -> Reproduction:
    """A guess counts only if the reported symptom then appears. Any other outcome may be the guess's doing."""
    guessed = (*draft.invented, *draft.assumed)
    if not (guessed or draft.if_absent or draft.files_made) or not result.baseline or _stands(result, draft, reading):
        return result
    lacking = result.verdict in (Verdict.NEEDS_INFO, Verdict.NEEDS_GPU)
    if lacking and not (result.fragment and guessed):
        return result
    names = list(dict.fromkeys([*sorted(free_names(draft.program.script)), *guessed])) if guessed else []
    reason = lacks.definitions(names, tried=not lacking) if names else draft.if_absent or lacks.rows(draft.files_made)
    return replace(result, verdict=Verdict.NEEDS_INFO, reason=reason, fragment=bool(names), undecided=False)


def _stands(result: Reproduction, draft: Draft, reading: Reading) -> bool:
    assert result.baseline
    symptom, run = result.baseline.symptom, result.baseline.run
    if not result.calls_for_a_search:
        return False
    if isinstance(symptom, Raises) and not reading.failure:
        # The post does not say which error it means. A library's own is believed of customary values only.
        return not draft.has_made_up_data and bool(run.failure and run.failure.library_frames)
    if isinstance(symptom, Prints):
        return symptom.agreement is Agreement.AS_REPORTED or not draft.has_made_up_data
    if isinstance(symptom, Raises) and reading.failure and run.failure and draft.invented:
        # Made-up tensors misfit easily, so the error must also have the sizes that were reported.
        return numbers_in(reading.failure.message) <= numbers_in(run.failure.message)
    return not (result.undecided and draft.has_made_up_data)


def numbers_in(message: str) -> set[str]:
    return set(re.findall(r"(?<![\w.])\d+(?![\w.])|\d+(?=x\d)|(?<=\dx)\d+", message.partition("\n")[0]))
