"""One execution of one program in one environment."""

from dataclasses import KW_ONLY, dataclass
from enum import StrEnum

from app.domain.environment import Lock
from app.domain.failure import Failure
from app.domain.observed import Ending, Figure, RanTest, Step
from app.domain.program import SCRIPT_NAME, Files, Program, Start


class Device(StrEnum):
    CPU = "cpu"
    CUDA = "cuda"
    SIMULATED_CUDA = "simulated-cuda"


@dataclass(frozen=True)
class Card:
    """A GPU. `cuda` is the newest CUDA version that its driver supports, and `capability` its compute capability."""

    name: str
    driver: str
    cuda: str
    capability: str


class Purpose(StrEnum):
    REPRODUCE = "reproduce"
    REPEAT = "repeat"
    MATRIX = "matrix"
    REQUESTED = "requested"
    BISECT = "bisect"
    CONFIRM = "confirm"
    VERIFY = "verify"
    INSPECT = "inspect"
    MINIMISE = "minimise"


class Outcome(StrEnum):
    PASSED = "passed"
    SAME_FAILURE = "same_failure"
    OTHER_FAILURE = "other_failure"
    UNBUILDABLE = "unbuildable"
    TIMEOUT = "timeout"
    LIMIT_EXCEEDED = "limit_exceeded"


@dataclass(frozen=True, kw_only=True)
class Observation:
    """What happened when a program ran, with no judgement of it. Its texts are untrusted.

    `failures` has the one that ended the run first, then its causes and any that it printed. In a session or among
    tests, they are in the order in which they happened. `limit` names the one that was exceeded.
    `output` has both streams, or the cause when the environment was unbuildable.
    `warned` is every warning that was shown, as its category, message and place. Its frames end with that place, and
    begin with the script's line that led there. `warnings` are those that announce a change to a line of the script.
    `misplaced` is the simulation's account, as JSON, of the tensors behind a device error, and `approximated` what it
    let pass unchecked. `trace` is a traced script's account of its values, as JSON.
    """

    ending: Ending = Ending.FINISHED
    limit: str | None = None
    failures: tuple[Failure, ...] = ()
    output: str = ""
    warned: tuple[Failure, ...] = ()
    warnings: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    tests: tuple[RanTest, ...] = ()
    figures: tuple[Figure, ...] = ()
    device: Device = Device.CPU
    card: Card | None = None
    misplaced: str = ""
    approximated: tuple[str, ...] = ()
    trace: str = ""
    seconds: float = 0.0
    downloaded_bytes: int = 0
    installed_bytes: int = 0

    @property
    def exited_cleanly(self) -> bool:
        return self.ending is Ending.FINISHED


@dataclass(frozen=True)
class Run(Observation):
    """An observation, with what was run and a label for readers.

    `id` is a digest of what was run, so it is unique within a report and a retry finds the run again.
    An unbuildable run has the pins that were asked for as its lock. `script` and the fields from `start` to
    `origins` are its program. `subject` is the package (or `python`) that it varies, which names its cell.

    The label is `outcome`, the `failure` behind it, and what was `shown` of a symptom that raises nothing: the output
    of the statement in question, or its time. An investigation writes the label and never reads it.
    """

    id: str
    purpose: Purpose
    outcome: Outcome
    lock: Lock
    script: str
    subject: str | None = None
    _: KW_ONLY
    failure: Failure | None = None
    shown: str | None = None
    start: Start = Start.SCRIPT
    name: str = SCRIPT_NAME
    command: tuple[str, ...] = ()
    files: Files = ()
    origins: tuple[int, ...] = ()
    build_seconds: float = 0.0

    @property
    def program(self) -> Program:
        return Program(self.script, self.start, self.name, self.command, self.files, self.origins)
