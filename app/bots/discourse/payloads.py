"""The parts of Discourse's JSON that the bot reads."""

from pydantic import AwareDatetime, BaseModel, Field, PositiveInt

REGULAR_POST = 1
REGULAR_TOPIC = "regular"


class PostRef(BaseModel):
    """A post as a webhook or the list of latest posts has it."""

    id: int
    topic_id: PositiveInt
    post_type: int = REGULAR_POST
    topic_archetype: str | None = None
    username: str | None = None


class Post(BaseModel):
    id: int
    post_number: int
    post_type: int = REGULAR_POST
    raw: str | None = None
    username: str | None = None
    user_id: int | None = None
    created_at: AwareDatetime
    updated_at: AwareDatetime | None = None
    deleted_at: str | None = None
    user_deleted: bool | None = None
    hidden: bool | None = None
    staff: bool | None = None
    admin: bool | None = None
    moderator: bool | None = None
    accepted_answer: bool | None = None

    @property
    def is_deleted(self) -> bool:
        """An author's deletion at first only replaces the text."""
        return bool(self.deleted_at or self.user_deleted)


class OwnPost(Post):
    """A post as its author sees it. It is `locked` when staff have forbidden edits."""

    can_edit: bool = False
    can_delete: bool = False
    locked: bool = False


class Stream(BaseModel):
    posts: list[Post]
    stream: list[int] = Field(default_factory=list)


class Posts(BaseModel):
    post_stream: Stream


class Accepted(BaseModel):
    post_number: int


class Topic(Posts):
    title: str
    archetype: str = REGULAR_TOPIC
    category_id: int | None = None
    closed: bool = False
    archived: bool = False
    deleted_at: str | None = None
    pending_posts: list[object] | None = None
    # Older releases of Solved give the first of these, and newer ones the second.
    accepted_answer: Accepted | None = None
    accepted_answers: list[Accepted] | None = None


class Category(BaseModel):
    slug: str
    read_restricted: bool
    parent_category_id: int | None = None


class ShownCategory(BaseModel):
    category: Category


class Created(BaseModel):
    """A post that went to the moderation queue has no id."""

    id: int | None = None


class LatestPosts(BaseModel):
    latest_posts: list[PostRef]


class TopicRef(BaseModel):
    id: PositiveInt


class ListedTopic(TopicRef):
    created_at: AwareDatetime
    has_accepted_answer: bool | None = None
    closed: bool = False
    archived: bool = False


class TopicList(BaseModel):
    topics: list[ListedTopic]
    more_topics_url: str | None = None


class LatestTopics(BaseModel):
    topic_list: TopicList


class Delivery(BaseModel):
    post: PostRef | None = None
    solved: PostRef | None = None
    topic: TopicRef | None = None
