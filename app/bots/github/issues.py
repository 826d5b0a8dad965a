"""Issues, over REST."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TypeVar
from urllib.parse import quote, urlencode

from pydantic import AwareDatetime, BaseModel, Field

from app.bots.connection import NotThere, Refused, parsed
from app.bots.forum import Absence, Listing, Post, Thread
from app.bots.github import maintainers
from app.bots.github.api import Api
from app.bots.github.graphql import Nodes
from app.bots.github.keys import ISSUES, Key

T = TypeVar("T")
_CLOSING_COMMENT_WITHIN = timedelta(hours=1)
_CLOSER = """
query Closer($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) {
    timelineItems(itemTypes: [CLOSED_EVENT], last: 1) { nodes { ... on ClosedEvent { closer {
      ... on PullRequest { title body url }
      ... on Commit { title: messageHeadline body: messageBody url }
    } } } }
  } }
}
"""


class _User(BaseModel):
    login: str
    type: str = "User"


class _Comment(BaseModel):
    id: int
    body: str | None = None
    user: _User | None = None
    author_association: str = "NONE"
    created_at: AwareDatetime
    updated_at: AwareDatetime
    minimized: object = None


class _Issue(_Comment):
    number: int
    title: str
    html_url: str
    state: str
    state_reason: str | None = None
    closed_at: AwareDatetime | None = None
    locked: bool = False
    pull_request: object = None

    @property
    def completed_at(self) -> datetime | None:
        """Issues that were closed before GitHub asked for a reason have none."""
        return self.closed_at if self.state == "closed" and self.state_reason in (None, "completed") else None


class _Repository(BaseModel):
    has_issues: bool


class _Created(BaseModel):
    id: int


class _Closer(BaseModel):
    title: str = ""
    body: str | None = None
    url: str | None = None


class _Closing(BaseModel):
    closer: _Closer | None = None


class _Timeline(BaseModel):
    items: Nodes[_Closing] = Field(alias="timelineItems")


class _WithTimeline(BaseModel):
    issue: _Timeline


class _Closed(BaseModel):
    repository: _WithTimeline


class Issues:
    def __init__(self, api: Api) -> None:
        self._api = api

    def fetch(self, key: Key) -> Thread | Absence:
        response = self._api.call(key.repository, "GET", f"/repos/{key}")
        issue = parsed(response, _Issue)
        # A transferred issue, or one of a renamed repository, goes on under its new key.
        if issue.pull_request is not None or not response.url.path.endswith(str(key)):
            return Absence.OFF_LIMITS
        comments = self._every(key.repository, f"/repos/{key}/comments?per_page=100", list[_Comment])
        return Thread(
            key=str(key),
            handle=str(key),
            title=issue.title,
            url=issue.html_url,
            # An issue's time of update is that of any activity, not of an edit.
            opening=self._post(issue, None),
            replies=tuple(self._post(comment, comment.updated_at) for comment in comments if comment.minimized is None),
            active_at=issue.updated_at,
            settled=issue.state == "closed" or issue.locked,
            resolution=issue.completed_at.isoformat() if issue.completed_at else None,
            places=(key.repository,),
        )

    def are_readable(self, repository: str) -> bool:
        """With issues turned off, each of them answers as a deleted one does."""
        self._api.call(repository, "GET", f"/repos/{repository}/issues?per_page=1")
        return parsed(self._api.call(repository, "GET", f"/repos/{repository}"), _Repository).has_issues

    def reply(self, key: Key, thread: Thread, body: str) -> str:
        return str(
            parsed(self._api.call(key.repository, "POST", f"/repos/{key}/comments", {"body": body}), _Created).id
        )

    def edit(self, key: Key, reply_id: str, body: str) -> None:
        self._api.call(key.repository, "PATCH", f"/repos/{key.repository}/issues/comments/{reply_id}", {"body": body})

    def relabel(self, key: Key, old: str | None, new: str | None) -> None:
        if new:
            self._api.call(key.repository, "POST", f"/repos/{key}/labels", {"labels": [new]})
        if old:
            with suppress(NotThere):
                self._api.call(key.repository, "DELETE", f"/repos/{key}/labels/{quote(old, safe='')}")

    def solution(self, key: Key, thread: Thread) -> str | None:
        """The pull request or commit that closed the issue, or else what a maintainer wrote on closing it."""
        if thread.resolution is None:
            return None
        if self._api.has_credentials and (fix := self._closing_fix(key)):
            return fix
        closed_at = datetime.fromisoformat(thread.resolution)
        for post in reversed(thread.replies):
            is_near = abs(post.created_at - closed_at) <= _CLOSING_COMMENT_WITHIN
            if (
                is_near
                and not (post.own or post.by_bot)
                and maintainers.is_by_maintainer(self._api, key.repository, post)
            ):
                return post.text
        return None

    def changed(self, repository: str, since: datetime) -> list[str]:
        # Newest first: an update then moves an issue to a page already read, and hides no other.
        query = {"state": "all", "sort": "updated", "since": f"{since:%Y-%m-%dT%H:%M:%SZ}", "per_page": 100}
        issues = self._every(repository, f"/repos/{repository}/issues?{urlencode(query)}", list[_Issue])
        return [str(Key(repository, ISSUES, issue.number)) for issue in issues if issue.pull_request is None]

    def solved(self, repository: str, mark: str | None) -> Listing:
        first = f"/repos/{repository}/issues?state=closed&sort=created&direction=asc&per_page=100"
        issues, more = self._page(repository, mark or first, list[_Issue])
        done = [issue for issue in issues if issue.pull_request is None and issue.completed_at]
        return Listing([str(Key(repository, ISSUES, issue.number)) for issue in done], more)

    def unsettled(self, repository: str, mark: str | None) -> Listing:
        first = f"/repos/{repository}/issues?state=open&sort=created&direction=asc&per_page=100"
        issues, more = self._page(repository, mark or first, list[_Issue])
        return Listing(
            [str(Key(repository, ISSUES, each.number)) for each in issues if each.pull_request is None], more
        )

    def _closing_fix(self, key: Key) -> str | None:
        try:
            closed = self._api.query(key.repository, _CLOSER, _Closed, number=key.number)
        except Refused:
            # Access to issues does not include pull requests and commits.
            return None
        closers = [event.closer for event in closed.repository.issue.items.nodes if event.closer]
        return next((f"{fix.title} ({fix.url})\n\n{fix.body or ''}" for fix in closers if fix.url), None)

    def _page(self, repository: str, address: str, shape: type[list[T]]) -> tuple[list[T], str | None]:
        response = self._api.call(repository, "GET", address)
        return parsed(response, shape), response.links.get("next", {}).get("url")

    def _every(self, repository: str, first: str, shape: type[list[T]]) -> Iterator[T]:
        address: str | None = first
        while address:
            items, address = self._page(repository, address, shape)
            yield from items

    def _post(self, comment: _Comment, edited_at: datetime | None) -> Post:
        user, login = comment.user, self._api.login
        by_bot = user is not None and user.type == "Bot"
        return Post(
            id=str(comment.id),
            author=user.login if user else None,
            text=comment.body or "",
            created_at=comment.created_at,
            edited_at=edited_at,
            by_maintainer=comment.author_association in maintainers.ASSOCIATIONS,
            by_bot=by_bot,
            own=by_bot if login is None else user is not None and user.login.lower() == login.lower(),
        )
