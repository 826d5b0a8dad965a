"""What a workflow's event asks for. Only numbers are taken from it, as each thread is read afresh."""

import re
from dataclasses import dataclass

from pydantic import BaseModel, PositiveInt, ValidationError

from app.bots.github.maintainers import ASSOCIATIONS
from app.domain.errors import RefusedInput
from app.intake.text.lines import split_lines

_CLOSES = re.compile(
    r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +"
    r"(?:#|gh-|(?P<named>[\w.-]+/[\w.-]+)#|https?://[^/\s]+/(?P<linked>[\w.-]+/[\w.-]+)/issues/)(?P<number>\d{1,9})\b"
)
_COMMENTED_OUT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_MAX_ISSUES = 5


@dataclass(frozen=True)
class Task:
    """A look at one issue. `comment` is the one whose commands are new, and `pull` a pull request to test.

    Unless it `may_write`, the answer goes into the job's summary alone.
    """

    issue: int
    comment: str | None = None
    pull: int | None = None
    may_write: bool = True


@dataclass(frozen=True)
class Plan:
    """`remark` says why there is nothing to do."""

    tasks: tuple[Task, ...] = ()
    watches: bool = False
    remark: str = ""


class _User(BaseModel):
    login: str
    type: str = "User"


class _Post(BaseModel):
    id: int = 0
    body: str | None = None
    user: _User | None = None
    author_association: str = "NONE"


class _Issue(_Post):
    number: PositiveInt
    pull_request: object = None


class _Repository(BaseModel):
    full_name: str


class _Branch(BaseModel):
    repo: _Repository | None = None


class _Pull(_Issue):
    head: _Branch


class _Event(BaseModel):
    action: str = ""
    issue: _Issue | None = None
    comment: _Post | None = None
    pull_request: _Pull | None = None


def plan_for(name: str, payload: bytes, repository: str) -> Plan:
    try:
        event = _Event.model_validate_json(payload)
    except ValidationError:
        raise RefusedInput("GITHUB_EVENT_PATH does not hold the JSON of an event.") from None
    if name in ("schedule", "workflow_dispatch"):
        return Plan(watches=True)
    if name in ("pull_request", "pull_request_target") and event.pull_request and event.action != "closed":
        return _for_pull(event.pull_request, repository, has_secrets=name == "pull_request_target")
    if name == "issues" and event.issue and event.action in ("opened", "edited", "reopened"):
        return Plan((Task(event.issue.number),))
    if name == "issue_comment" and event.issue and event.comment and event.issue.pull_request is None:
        return _for_comment(event.issue, event.comment, is_new=event.action == "created")
    return Plan(remark="This event calls for no work.")


def _for_comment(issue: _Issue, comment: _Post, *, is_new: bool) -> Plan:
    may_command = is_new and "@reprobot" in (comment.body or "").lower()
    if comment.user and comment.user.type != "Bot" and (may_command or comment.user == issue.user):
        return Plan((Task(issue.number, str(comment.id) if is_new else None),))
    return Plan(remark="The comment is neither the reporter's nor a command.")


def _for_pull(pull: _Pull, repository: str, *, has_secrets: bool) -> Plan:
    """A fork's `pull_request` runs under the repository's own rules for approval, with a token that only reads."""
    is_a_fork = not pull.head.repo or pull.head.repo.full_name.lower() != repository
    if has_secrets and is_a_fork and pull.author_association not in ASSOCIATIONS:
        return Plan(remark=f"A maintainer can have this tested with `@reprobot test #{pull.number}` in the issue.")
    prose = "\n".join(line.text for line in split_lines(_COMMENTED_OUT.sub("", pull.body or "")) if not line.fence)
    mentions = (
        each
        for each in _CLOSES.finditer(prose)
        if (each["named"] or each["linked"] or repository).lower() == repository
    )
    issues = list(dict.fromkeys(int(each["number"]) for each in mentions if int(each["number"])))[:_MAX_ISSUES]
    tasks = tuple(Task(issue, pull=pull.number, may_write=has_secrets or not is_a_fork) for issue in issues)
    return Plan(tasks, remark="" if tasks else "The pull request names no issue of this repository that it fixes.")
