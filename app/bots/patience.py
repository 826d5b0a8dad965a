"""Waiting out a forum's rate limits and outages, for commands that read all of it."""

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from app.bots.connection import Outage, RateLimited
from app.bots.forum import Forum

T = TypeVar("T")
_OUTAGES_IN_A_ROW = 4


def patiently(call: Callable[[], T], tell: Callable[[str], None], retry_seconds: float) -> T:
    outages = 0
    while True:
        try:
            return call()
        except RateLimited as limit:
            tell(str(limit))
            time.sleep(limit.seconds)
        except Outage as outage:
            if (outages := outages + 1) == _OUTAGES_IN_A_ROW:
                raise Outage(f"{outage} Run the command again to go on from here.") from None
            tell(f"{outage} Trying again.")
            time.sleep(retry_seconds * outages)


def open_threads(forum: Forum, tell: Callable[[str], None], retry_seconds: float) -> list[str]:
    """The keys of all that are unsettled, by their numbers."""
    keys: set[str] = set()
    for feed in forum.feeds():
        mark: str | None = ""
        while mark is not None:
            page = patiently(partial(forum.unsettled, feed, mark or None), tell, retry_seconds)
            keys, mark = keys | set(page.keys), page.mark
    return sorted(keys, key=lambda key: int(key.rpartition("/")[2]))
