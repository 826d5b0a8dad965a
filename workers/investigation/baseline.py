"""The run that later steps start from."""

from dataclasses import dataclass, replace

from app.domain.reading import Script
from app.domain.run import Purpose, Run
from app.source.places import OwnLines
from workers.investigation.bisect.guesses import Guess
from workers.investigation.bisect.variations import Variations
from workers.investigation.reproduce.adaptations import showing_warnings
from workers.investigation.running.trials import Experiment, Trial
from workers.investigation.symptoms.prints import Prints
from workers.investigation.symptoms.slow import Slow
from workers.investigation.symptoms.symptom import Presence, Symptom


@dataclass(frozen=True)
class Baseline:
    """`variations` lead from its environment to others. `suspects` are packages or `python`, the likeliest first.

    `script` is the one of the post that the program was made from. `guesses` order the search for boundaries.
    """

    experiment: Experiment
    run: Run
    variations: Variations
    suspects: tuple[str, ...]
    script: Script | None = None
    guesses: tuple[Guess, ...] = ()
    has_made_up_data: bool = False
    is_on_a_nightly: bool = False

    @property
    def own_lines(self) -> OwnLines:
        return OwnLines(self.experiment.program, self.script)

    @property
    def symptom(self) -> Symptom:
        return self.experiment.symptom

    @property
    def can_be_seen_gone(self) -> bool:
        """Whether one run can show that: not for a slowdown, or an output of which nobody gave the right one."""
        symptom = self.symptom
        return not isinstance(symptom, Slow) and not (isinstance(symptom, Prints) and not symptom.wanted)

    def judge(self, run: Run) -> Presence:
        return self.symptom.judge(run)

    def judged_by(self, symptom: Symptom) -> "Baseline":
        return replace(self, experiment=replace(self.experiment, symptom=symptom), run=symptom.labelled(self.run))

    def with_all_warnings(self, run: Run) -> Trial:
        """The program in the environment of `run`, with no warning hidden."""
        program, _ = showing_warnings(self.experiment.program)
        return Trial(replace(self.experiment, program=program), run.lock, Purpose.INSPECT)

    def within(self, seconds: float) -> "Baseline":
        """With a shorter limit on each run."""
        return replace(self, experiment=replace(self.experiment, seconds=seconds))
