"""A reprobot server's API."""

from __future__ import annotations

import http.client
import json
import urllib.error
import urllib.request
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Iterator

_WAIT_SECONDS = 2
_TIMEOUT_SECONDS = 60


class NoAnswer(Exception):
    """The message says why."""


@dataclass(frozen=True)
class Server:
    url: str
    key: str | None = None

    def submit(self, submission: dict[str, Any]) -> dict[str, Any]:
        return self._call("/reports", json.dumps(submission).encode())

    def follow(self, report: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """The report as it is now, and every few seconds until it has ended."""
        yield report
        while report["status"] in ("queued", "running"):
            report = self._call(f"/reports/{report['id']}?wait={_WAIT_SECONDS}")
            yield report

    def _call(self, path: str, body: bytes | None = None) -> dict[str, Any]:
        try:
            request = urllib.request.Request(f"{self.url.rstrip('/')}/api/v1{path}", body)
            request.add_header("Content-Type", "application/json")
            if self.key:
                request.add_unredirected_header("Authorization", f"Bearer {self.key.strip()}")
            with urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                answer = response.read()
        except urllib.error.HTTPError as refusal:
            raise NoAnswer(f"{self.url} answered with {refusal.code}. {_cause_of(refusal)}".strip()) from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise NoAnswer(f"{self.url} could not be reached: {getattr(error, 'reason', error)}.") from None
        with suppress(ValueError, TypeError):
            if "reproduction" in (report := json.loads(answer)):
                return dict(report)
        raise NoAnswer(f"{self.url} answered, but not as a reprobot server does.")


def _cause_of(refusal: urllib.error.HTTPError) -> str:
    with suppress(OSError, ValueError, TypeError, LookupError, http.client.HTTPException):
        return str(json.load(refusal)["detail"])
    return ""
