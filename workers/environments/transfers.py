"""Fetches pages and wheels. Each arrives whole and within a bound, or raises `ServiceFault`.

httpx is imported by the first transfer, as a command whose cache is full makes none.
"""

import hashlib
import logging
import netrc
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar
from urllib.parse import urlsplit

from app.domain.errors import ServiceFault
from workers.environments.releases import Wheel
from workers.stalls import waiting_for

if TYPE_CHECKING:
    import ssl

    import httpx

_log = logging.getLogger(__name__)

T = TypeVar("T")

_ACCEPT = "application/vnd.pypi.simple.v1+json, text/html;q=0.1"
# A server that sends a byte now and then is never silent for long enough to time out.
_SLOWEST_BYTES_PER_SECOND = 16 * 1024
_OPENING = threading.Lock()


class Unreachable(ServiceFault):
    """The index gave no complete answer of any kind."""


class Page(NamedTuple):
    """An index's answer. `moved_to` is the address that it came from after a redirect."""

    status: int
    is_json: bool
    text: str
    moved_to: str | None = None


class Transfers:
    """`stall_seconds` is how long a server may be silent. Whatever fails is tried once more."""

    def __init__(self, stall_seconds: float) -> None:
        self._stall_seconds = stall_seconds
        self._sizes: dict[str, int] = {}
        self._opened: httpx.Client | None = None

    def page(self, address: str, name: str, read: Callable[[Page], T]) -> T:
        """What `read` makes of a package's page. It raises `ServiceFault` for an answer that is not that page."""
        import httpx

        def fetch() -> T:
            try:
                with self._request("GET", address, {"Accept": _ACCEPT}) as response:
                    text = b"".join(self._body(response)).decode(errors="replace")
                    is_json = "json" in response.headers.get("content-type", "")
                    return read(
                        Page(response.status_code, is_json, text, str(response.url) if response.history else None)
                    )
            except httpx.HTTPError as error:
                raise Unreachable(f"The package index cannot be reached ({type(error).__name__}).") from error

        return _twice(f"the index's page for {name}", fetch)

    def download(self, wheel: Wheel, folder: Path) -> Path:
        """The wheel's file, with the size and hash that the index lists."""
        if wheel.local_file:
            return wheel.local_file
        target = folder / Path(wheel.filename).name

        def fetch() -> Path:
            digest = hashlib.sha256()
            with self._file("GET", wheel) as response, target.open("wb") as file:
                if not response.is_success:
                    raise _not_fetched(wheel, f"it answered {response.status_code}")
                for chunk in self._body(response):
                    digest.update(chunk)
                    file.write(chunk)
            if wheel.sha256:
                is_whole = digest.hexdigest() == wheel.sha256.lower()
            else:
                is_whole = wheel.size in (0, target.stat().st_size)
            if not is_whole:
                raise _not_fetched(wheel, "what arrived is not the file that it lists")
            return target

        return _twice(wheel.filename, fetch)

    def part(self, wheel: Wheel, start: int, end: int) -> bytes:
        """Tried only once, and not checked against a hash."""
        with self._file("GET", wheel, Range=f"bytes={start}-{end - 1}") as response:
            is_that_part = response.headers.get("content-length") == str(end - start)
            if response.status_code != HTTPStatus.PARTIAL_CONTENT or not is_that_part:
                raise _not_fetched(wheel, "it does not send parts of files")
            return b"".join(self._body(response))[: end - start]

    def size(self, wheel: Wheel) -> int:
        """Asks the server where the index lists no size, as PyTorch's does not. 0 if that will not say either."""

        def ask() -> int:
            with self._file("HEAD", wheel) as response:
                if response.status_code in (HTTPStatus.TOO_MANY_REQUESTS, 500, 502, 503, 504):
                    raise _not_fetched(wheel, f"it answered {response.status_code}")
                length = response.headers.get("content-length", "")
                is_file = response.is_success and "html" not in response.headers.get("content-type", "")
                return int(length) if is_file and length.isdecimal() else 0

        if wheel.size or wheel.local_file:
            return wheel.size
        if not self._sizes.get(wheel.url):
            self._sizes[wheel.url] = _twice(f"the size of {wheel.filename}", ask)
        return self._sizes[wheel.url]

    @property
    def _client(self) -> "httpx.Client":
        import httpx

        with _OPENING:
            # Stalled transfers keep their connections, and must not make the others wait for one.
            self._opened = self._opened or httpx.Client(
                timeout=self._stall_seconds, follow_redirects=True, limits=httpx.Limits(), verify=_trusted()
            )
            return self._opened

    @contextmanager
    def _request(self, method: str, address: str, headers: dict[str, str]) -> Iterator["httpx.Response"]:
        with self._client.stream(method, address, headers=headers, auth=_login(address)) as response:
            yield response

    @contextmanager
    def _file(self, method: str, wheel: Wheel, **headers: str) -> Iterator["httpx.Response"]:
        import httpx

        try:
            with self._request(method, wheel.url, {"Accept-Encoding": "identity", **headers}) as response:
                yield response
        except httpx.TimeoutException as error:
            raise _not_fetched(wheel, "the download stalled") from error
        except httpx.HTTPError as error:
            raise _not_fetched(wheel, f"the download broke off ({type(error).__name__})") from error

    def _body(self, response: "httpx.Response") -> Iterator[bytes]:
        import httpx

        deadline = time.monotonic() + self._stall_seconds
        for chunk in response.iter_bytes():
            deadline += len(chunk) / _SLOWEST_BYTES_PER_SECOND
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("The answer only trickles.")
            yield chunk


@cache
def _trusted() -> "ssl.SSLContext":
    """Loading the certificates takes longer than most pages do."""
    import httpx

    return httpx.create_ssl_context()


def _twice(what: str, fetch: Callable[[], T]) -> T:
    with waiting_for(what):
        try:
            return fetch()
        except ServiceFault as error:
            _log.info("%s Trying once more.", error)
        return fetch()


def _not_fetched(wheel: Wheel, cause: str) -> ServiceFault:
    return ServiceFault(f"{wheel.filename} could not be fetched from the index: {cause}.")


def _login(address: str) -> tuple[str, str] | None:
    """From `.netrc`, as for uv, unless the address has its own."""
    parts = urlsplit(address)
    with suppress(OSError, netrc.NetrcParseError):
        if not parts.username and (entry := netrc.netrc(os.environ.get("NETRC")).authenticators(parts.hostname or "")):
            return entry[0], entry[2]
    return None
