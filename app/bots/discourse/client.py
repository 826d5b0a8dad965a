"""A Discourse site as a `Forum`. A thread's key is its topic's id."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar
from urllib.parse import urlencode

from app.bots.connection import Connection, Forbidden, NotThere, Refused, TooLateToEdit, parsed
from app.bots.discourse import payloads
from app.bots.discourse.events import is_public_kind
from app.bots.discourse.paging import Place
from app.bots.forum import Absence, Attachment, Listing, Post, Thread
from app.bots.settings import BotSettings
from app.domain.errors import RefusedInput
from app.domain.findings import Verdict

T = TypeVar("T")
_UPLOAD = re.compile(r"\[([^\[\]|\n]{1,200})(?:\|attachment)?\]\(upload://([A-Za-z0-9]{1,40}\.[A-Za-z0-9]{1,10})\)")
_POSTS_PER_CALL = 20
_LATEST_POSTS = 50
# More would run into the rate limit before the poll could record its progress.
_LONGEST_CATCH_UP = 2000


class Discourse:
    name = "discourse"

    def __init__(self, settings: BotSettings) -> None:
        if settings.discourse_url is None:
            raise RefusedInput("Set REPROBOT_DISCOURSE_URL to the forum's address.")
        self.post_length = settings.discourse_post_length
        self._url = settings.discourse_url
        self._username = settings.discourse_api_username
        self._categories = {name.lower() for name in settings.discourse_categories}
        self._connection = Connection(self._url, settings.bot_timeout_seconds)
        key = settings.discourse_api_key
        self._credentials = {"Api-Key": key.get_secret_value(), "Api-Username": self._username} if key else {}

    def account(self) -> str:
        return self._username

    def fetch(self, key: str) -> Thread | Absence:
        try:
            topic = self._get(f"/t/{key}.json?include_raw=true", payloads.Topic)
        except (NotThere, Forbidden) as refusal:
            # A wrong key or address gets the same answers as such a topic, but gets them here too.
            self._get("/posts.json", payloads.LatestPosts)
            is_deleted = isinstance(refusal, NotThere) and self._is_deleted(key)
            return Absence.DELETED if is_deleted else Absence.OFF_LIMITS
        first = next((post for post in topic.post_stream.posts if post.post_number == 1), None)
        if topic.deleted_at or first is None or first.is_deleted:
            return Absence.DELETED
        if first.hidden or topic.archetype != payloads.REGULAR_TOPIC:
            return Absence.OFF_LIMITS
        category = self._readable_category(topic.category_id)
        if not self._is_enabled(key, topic.category_id, category):
            return Absence.OFF_LIMITS
        posts = [
            post
            for post in self._all_posts(key, topic.post_stream)
            if post.post_type == payloads.REGULAR_POST and not (post.is_deleted or post.hidden)
        ]
        accepted = {each.post_number for each in [topic.accepted_answer, *(topic.accepted_answers or ())] if each}
        answer = next((post for post in posts if post.accepted_answer or post.post_number in accepted), None)
        return Thread(
            key=key,
            handle=key,
            title=topic.title,
            url=f"{self._url}/t/{key}",
            opening=self._post(first),
            replies=tuple(self._post(post) for post in posts if post.post_number > 1),
            active_at=max(post.created_at for post in [first, *posts]),
            settled=topic.closed or topic.archived or answer is not None,
            resolution=str(answer.id) if answer else None,
            has_queued_reply=bool(topic.pending_posts),
            places=(str(topic.category_id), *([category.slug] if category else [])),
        )

    def is_by_maintainer(self, thread: Thread, post: Post) -> bool:
        return post.by_maintainer

    def attachments(self, text: str) -> list[Attachment]:
        return [Attachment(name, f"{self._url}/uploads/short-url/{file}") for name, file in _UPLOAD.findall(text)]

    def download(self, attachment: Attachment, limit: int) -> bytes | None:
        return self._connection.download(attachment.url, self._credentials, limit)

    def reply(self, thread: Thread, body: str) -> str | None:
        post = {"topic_id": int(thread.handle), "raw": body}
        created = parsed(self._connection.call("POST", "/posts.json", self._credentials, post), payloads.Created)
        return None if created.id is None else str(created.id)

    def edit(self, key: str, reply_id: str, body: str) -> None:
        post = {"raw": body, "edit_reason": "The report changed"}
        try:
            self._connection.call("PUT", f"/posts/{reply_id}.json", self._credentials, {"post": post})
        except NotThere:
            raise
        except Refused as refusal:
            # The refusal gives its cause only in the site's language. The post says what may still be done with it.
            reply = self._get(f"/posts/{reply_id}.json", payloads.OwnPost)
            if reply.is_deleted:
                raise NotThere(str(refusal)) from None
            if reply.can_edit:
                raise
            kind = TooLateToEdit if reply.can_delete and not reply.locked else Refused
            raise kind(
                f"A moderator must edit or delete {self._url}/p/{reply_id}, as the bot may not. {refusal}"
            ) from None

    def remove(self, key: str, reply_id: str) -> None:
        self._connection.call("DELETE", f"/posts/{reply_id}.json", self._credentials)

    def label(self, thread: Thread, verdict: Verdict | None, present: str | None) -> None:
        """Topics get no labels."""

    def solution(self, thread: Thread) -> str | None:
        return thread.accepted_answer

    def feeds(self) -> Sequence[str]:
        return [self._url]

    def changed(self, feed: str, mark: str | None) -> Listing:
        """The mark is the id of the newest post that was seen."""
        posts = page = self._get("/posts.json", payloads.LatestPosts).latest_posts
        newest = max((post.id for post in page), default=0)
        seen = newest if mark is None else max(int(mark), newest - _LONGEST_CATCH_UP)
        before = newest + 1
        # Older releases list a window of ids that includes `before`, and which may hold no public post.
        while (before := min(before - 1, *(post.id for post in page)) if page else before - _LATEST_POSTS) > seen:
            page = self._get(f"/posts.json?before={before}", payloads.LatestPosts).latest_posts
            posts = posts + page
        keys = [str(post.topic_id) for post in posts if post.id > seen and is_public_kind(post)]
        return Listing(keys, str(max(newest, seen)))

    def solved(self, feed: str, mark: str | None) -> Listing:
        return self._topics(mark, lambda topic: bool(topic.has_accepted_answer))

    def unsettled(self, feed: str, mark: str | None) -> Listing:
        return self._topics(mark, lambda topic: not (topic.has_accepted_answer or topic.closed or topic.archived))

    def _topics(self, mark: str | None, is_wanted: Callable[[payloads.ListedTopic], bool]) -> Listing:
        place = Place.of_mark(mark)
        try:
            page = self._get(f"/latest.json?{place.query}", payloads.LatestTopics).topic_list
        except Refused:
            if (shorter := place.in_shorter_list()) is None:
                raise
            return self._topics(shorter.mark, is_wanted)
        more = place.after(page.topics[-1].created_at).mark if page.more_topics_url and page.topics else None
        return Listing([str(topic.id) for topic in page.topics if is_wanted(topic)], more)

    def close(self) -> None:
        self._connection.close()

    def _get(self, path: str, shape: type[T]) -> T:
        return parsed(self._connection.call("GET", path, self._credentials), shape)

    def _is_deleted(self, key: str) -> bool:
        """By default a topic answers 404 also to whoever may not see it. Its first post answers them with 403."""
        try:
            return self._get(f"/posts/by_number/{key}/1.json", payloads.Post).is_deleted
        except NotThere:
            return True
        except Forbidden:
            return False

    def _all_posts(self, key: str, stream: payloads.Stream) -> list[payloads.Post]:
        posts = {post.id: post for post in stream.posts}
        rest = [post_id for post_id in stream.stream if post_id not in posts]
        for start in range(0, len(rest), _POSTS_PER_CALL):
            query = urlencode({"post_ids[]": rest[start : start + _POSTS_PER_CALL], "include_raw": "true"}, doseq=True)
            more = self._get(f"/t/{key}/posts.json?{query}", payloads.Posts).post_stream.posts
            posts |= {post.id: post for post in more}
        return sorted(posts.values(), key=lambda post: post.post_number)

    def _is_enabled(self, key: str, category_id: int | None, category: payloads.Category | None) -> bool:
        if str(category_id) in self._categories:
            return True
        if category is None:
            # A key with narrow scopes may not read categories, which leaves ids and what a stranger can see.
            return not self._categories and self._is_open_to_strangers(key)
        if not self._categories or category.slug.lower() in self._categories:
            return bool(self._categories) or not category.read_restricted
        parent = category.parent_category_id
        if parent is None or category.read_restricted:
            return False
        return str(parent) in self._categories or self._category(parent).slug.lower() in self._categories

    def _readable_category(self, category_id: int | None) -> payloads.Category | None:
        try:
            return self._category(category_id)
        except Refused:
            return None

    def _category(self, category_id: int | None) -> payloads.Category:
        return self._get(f"/c/{category_id}/show.json", payloads.ShownCategory).category

    def _is_open_to_strangers(self, key: str) -> bool:
        try:
            parsed(self._connection.call("GET", f"/t/{key}.json", {}), payloads.Topic)
        except Refused:
            return False
        return True

    def _post(self, post: payloads.Post) -> Post:
        return Post(
            id=str(post.id),
            author=post.username,
            text=post.raw or "",
            created_at=post.created_at,
            edited_at=post.updated_at,
            by_maintainer=bool(post.staff or post.admin or post.moderator),
            # The system user and other robots have ids below zero.
            by_bot=post.user_id is not None and post.user_id < 0,
            own=(post.username or "").lower() == self._username.lower(),
        )
