"""What the shipped proofs raised when they last ran: real output, to retrieve and to train on."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from app.catalog.known_issue import KnownIssue, Proof
from app.catalog.loading import ENTRIES
from app.domain.environment import Lock
from app.domain.failure import Failure
from app.domain.reading import StatedEnvironment

RECORDINGS = Path(__file__).with_suffix(".jsonl")

_MAX_MESSAGE_LENGTH = 1500
# The folders above a package, or above any other file. Sources of a wheel's build go too, which does no harm.
_FOLDERS = re.compile(r"(?<![\w:/.>])/(?!dev/|proc/)(?:(?:[\w.@+-]+/)*site-packages/|(?:[\w.@+-]+/)+)")


class Wording(BaseModel):
    """What a proof raised on one release of its entry's package."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    python: str
    packages: dict[str, str]
    failure: Failure

    @property
    def environment(self) -> StatedEnvironment:
        return StatedEnvironment(self.python, self.packages)


class Recording(Wording):
    """`proof` and `fixes` are digests, so that a recording lapses when the proof changes, and `fix` when the fixes do.

    `fix` is the summary of the first that was verified when the proof was sent as a report. `others` are the wordings
    of other releases.
    """

    id: str
    proof: str
    fixes: str = ""
    fix: str | None = None
    others: tuple[Wording, ...] = ()


def record(issue: KnownIssue, proof: Proof, failure: Failure, lock: Lock) -> Recording:
    """The other wordings of the same proof stay."""
    earlier = recording_of(issue)
    others = earlier.others if earlier else ()
    return Recording(id=issue.id, proof=_digest(proof), others=others, **dict(wording_of(issue, failure, lock)))


def fixes_digest(issue: KnownIssue) -> str:
    runnable = [(fix.requirements, fix.python, fix.rewrites, fix.recipes) for fix in issue.fixes]
    return hashlib.sha256(repr(runnable).encode()).hexdigest()[:12]


def wording_of(issue: KnownIssue, failure: Failure, lock: Lock) -> Wording:
    """Keep the failure without the folders of the machine that it ran on."""
    frames = tuple(replace(frame, file=_FOLDERS.sub("", frame.file)) for frame in failure.frames)
    message = _FOLDERS.sub("/path/to/", failure.message)[:_MAX_MESSAGE_LENGTH].encode(errors="replace").decode()
    return Wording(
        python=lock.python,
        packages={name: version.partition("+")[0] for name, version in lock.packages.items() if name == issue.package},
        failure=replace(failure, message=message, frames=frames),
    )


def recording_of(issue: KnownIssue, recordings: Mapping[str, Recording] | None = None) -> Recording | None:
    """Return the recording of the entry's present proof, by default from the shipped ones."""
    found = _shipped(issue.id) if recordings is None else recordings.get(issue.id)
    return found if found and issue.proof and found.proof == _digest(issue.proof) else None


def read_recordings(path: Path = RECORDINGS) -> dict[str, Recording]:
    lines = path.read_bytes().splitlines() if path.exists() else []
    return {recording.id: recording for recording in map(Recording.model_validate_json, lines)}


def save_recording(recording: Recording, path: Path = RECORDINGS) -> None:
    """Add or replace it, and drop the recordings of entries that are no longer shipped."""
    shipped = {entry.stem for entry in ENTRIES.rglob("*.toml")}
    kept = {name: each for name, each in read_recordings(path).items() if name in shipped} | {recording.id: recording}
    lines = (f"{kept[name].model_dump_json(exclude_defaults=True)}\n" for name in sorted(kept))
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    draft.write_text("".join(lines), encoding="utf-8")
    draft.replace(path)


def recorded_line(issue_id: str) -> bytes:
    """The entry's shipped recording as it is stored, or nothing."""
    return _shipped_lines().get(issue_id, b"")


@cache
def _shipped_lines() -> dict[str, bytes]:
    return {json.loads(line)["id"]: line for line in RECORDINGS.read_bytes().splitlines()}


@lru_cache(maxsize=4096)
def _shipped(issue_id: str) -> Recording | None:
    return Recording.model_validate_json(line) if (line := recorded_line(issue_id)) else None


def _digest(proof: Proof) -> str:
    return hashlib.sha256(proof.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:12]
