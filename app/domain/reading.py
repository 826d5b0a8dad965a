"""What intake found in a report. All of it is the reporter's word; none of it was run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from app.domain.failure import Failure
from app.domain.program import Files
from app.domain.requirement import Requirement
from app.domain.symptom import SymptomKind


class Kind(StrEnum):
    FAILURE = "failure"
    QUESTION = "question"


class Missing(StrEnum):
    SCRIPT = "script"
    TRACEBACK = "traceback"
    VERSIONS = "versions"


class Role(StrEnum):
    """What the reporter says of an output. One that is only `SHOWN` may be what they got or what they wanted."""

    ACTUAL = "actual"
    EXPECTED = "expected"
    SHOWN = "shown"


@dataclass(frozen=True)
class Claim:
    """An output that a post gives for the statement at `line` of its script's code, or else for the whole script.

    An `informal` one comes from a sentence or a comment, so it may be spelt otherwise than a program prints it.
    """

    text: str
    role: Role
    line: int | None = None
    informal: bool = False


@dataclass(frozen=True)
class Command:
    """How the reporter started a program. `words` has no interpreter: `train.py --lr 1`, `-m black a.py`, `isort .`.

    `typed` is its standard input.
    """

    words: tuple[str, ...]
    typed: str | None = None


@dataclass(frozen=True)
class Installation:
    """What pip or uv was asked for. `stopped_at` is the package at which its log ends.

    The `cause` that the installer gave is `build`, `not_found`, `conflict` or None.
    """

    requirements: tuple[Requirement, ...]
    cause: str | None = None
    stopped_at: str | None = None


@dataclass(frozen=True)
class Printout:
    """A DataFrame or an array as it was printed, and the variable that the post says it is, if any."""

    text: str
    name: str | None = None


@dataclass(frozen=True)
class Shape:
    """The shape that a post gives for a tensor or an array, which it may call by a variable's name or by a word.

    One without a name is only mentioned, and one without sizes is a column that is said to hold text.
    """

    name: str
    sizes: tuple[int, ...]
    dtype: str | None = None


@dataclass(frozen=True)
class Script:
    """`code` is `pasted` without prompts, session output, magics and a forum's damage. Both are dedented.

    `claims` are in the post's order. `is_session` when it was typed at a prompt. `name` is that of its file, where
    the post gives one. `command` starts it. With a `tool`, the distribution behind that command, the post has no
    script, and `code` is one that runs the command.
    """

    code: str
    pasted: str
    claims: tuple[Claim, ...] = ()
    is_session: bool = False
    name: str | None = None
    command: Command | None = None
    tool: str | None = None


@dataclass(frozen=True)
class StatedEnvironment:
    """Versions as the reporter stated or showed them, which may be partial (`2.1`) or local (`2.1.0+cu118`).

    `system` is `Windows`, `macOS` or `Linux`.
    """

    python: str | None = None
    packages: Mapping[str, str] = field(default_factory=dict)
    system: str | None = None


@dataclass(frozen=True)
class Reading:
    """`failures` has the main one first, and `scripts` the best one first.

    `requirements` are what the report asks to have installed. `notes` tell the reporter what was set aside.
    `complaint` is the kind of symptom that the post tells of, where that is more than its `failures` show. `warning`
    is the category and message of the warning that it is about. `test_command` is `pytest` or `unittest` with the
    reporter's arguments, and `failed_tests` are the names of those that the post shows failing.
    `says_it_fails` when its words, such as "does not work", would fit an error that it does not quote.
    `good_versions` are those, of whichever package, on which it is said to have worked.
    `files` are all that the report has under a name, those that are also `scripts` among them.
    `lists_all` when the `requirements` are a whole file of them.
    `excerpts` are the reporter's top-level lines that the traceback shows above the one that failed.
    `says_it_changed` when its words tie the failure to an upgrade, with or without a version.
    `counts` are the sizes that its prose gives, such as `("batch_size", 16)` or `("classes", 2)`, and `numbers`
    are all its whole numbers, in order.
    """

    kind: Kind
    failures: tuple[Failure, ...] = ()
    scripts: tuple[Script, ...] = ()
    environment: StatedEnvironment = field(default_factory=StatedEnvironment)
    requirements: tuple[Requirement, ...] = ()
    missing: tuple[Missing, ...] = ()
    notes: tuple[str, ...] = ()
    complaint: SymptomKind | None = None
    warning: Failure | None = None
    test_command: tuple[str, ...] = ()
    failed_tests: tuple[str, ...] = ()
    says_it_fails: bool = False
    good_versions: tuple[str, ...] = ()
    files: Files = ()
    lists_all: bool = False
    installation: Installation | None = None
    printouts: tuple[Printout, ...] = ()
    shapes: tuple[Shape, ...] = ()
    excerpts: tuple[str, ...] = ()
    says_it_changed: bool = False
    counts: tuple[tuple[str, int], ...] = ()
    numbers: tuple[int, ...] = ()

    @property
    def failure(self) -> Failure | None:
        return self.failures[0] if self.failures else None
