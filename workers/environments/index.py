"""Lists releases from a simple repository (JSON or HTML) and from a local wheel folder."""

import math
import re
import time
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from html.parser import HTMLParser
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, NamedTuple
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import Tag
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version
from pydantic import AfterValidator, BaseModel, Field

from app.domain.errors import ServiceFault
from workers.environments.builds.worth import is_for_here, with_sources_worth_building
from workers.environments.releases import ANY_PYTHON, Release, Wheel
from workers.environments.resolutions import FRESH_SECONDS, Resolutions
from workers.environments.threads import Turns, each
from workers.environments.transfers import Page, Transfers

_MAX_LISTINGS = 256
_PARALLEL_PAGES = 8
_LOOPBACK = re.compile(r"localhost|127[.\d]+|::1")
_DISTRIBUTION = re.compile(r"-\d.*\.(whl|egg|zip|tgz|tar\.\w+|exe|msi|rpm)$")
_EMPTY_LISTING = re.compile(r"(?i)pypi:repository-version|links for ")
_Moment = Annotated[datetime, AfterValidator(lambda moment: moment if moment.tzinfo else moment.replace(tzinfo=UTC))]


class Forbidden(ServiceFault):
    """The index answered 403."""


class _File(BaseModel):
    filename: str
    url: str
    hashes: dict[str, str] = {}
    size: int | None = None
    yanked: bool | str = False
    requires_python: str | None = Field(default=None, alias="requires-python")
    uploaded: _Moment | None = Field(default=None, alias="upload-time")


class _Page(BaseModel):
    files: list[_File]


class _Anchors(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.files: list[_File] = []
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        if tag != "a" or not (href := values.get("href")):
            return
        url, fragment = urldefrag(href)
        algorithm, _, digest = fragment.partition("=")
        fields = {
            "filename": unquote(url.rpartition("/")[2]),
            "url": url,
            "hashes": {algorithm: digest},
            "yanked": "data-yanked" in values,
            "requires-python": values.get("data-requires-python"),
            "upload-time": values.get("data-upload-time"),
        }
        self.files.append(_File.model_validate(fields))


class _Listing(NamedTuple):
    asked: float
    releases: tuple[Release, ...]
    by_version: dict[Version, Release]


class PackageIndex:
    """Threads that want the same package share one request. Processes share pages through what is `kept`."""

    def __init__(
        self, url: str, wheel_dir: Path | None = None, *, timeout: float = 30, kept: Resolutions | None = None
    ) -> None:
        self.is_remote = not _LOOPBACK.fullmatch(urlsplit(url).hostname or "localhost")
        """An index on this machine answers as quickly as a cache, and is always asked."""
        # A private index's pages may hold its secrets.
        self._kept = kept if self.is_remote and "@" not in url else None
        self.url = url
        self.wheel_dir = wheel_dir
        self._transfers = Transfers(timeout)
        self._listings: OrderedDict[str, _Listing] = OrderedDict()
        self._turns = Turns()
        self._refreshed: dict[str, float] = {}

    def releases(self, name: str) -> tuple[Release, ...]:
        """Every release of a normalised name, in version order; none for an unknown package."""
        return self._listing(name).releases

    def fetch(self, names: Iterable[str]) -> None:
        """Get the listings that are not at hand, several at a time."""
        each(self._listing, [name for name in names if not self._at_hand(name)], _PARALLEL_PAGES)

    def refresh(self, name: str) -> None:
        """Have the next question about that package go to the index."""
        self._refreshed[name] = time.monotonic()

    def release(self, name: str, version: str) -> Release | None:
        return self._listing(name).by_version.get(Version(version))

    def local_wheels(self) -> list[Path]:
        return sorted(self.wheel_dir.glob("*.whl")) if self.wheel_dir else []

    def _at_hand(self, name: str) -> _Listing | None:
        listing = self._listings.get(name)
        return listing if listing and listing.asked > self._oldest_usable(name) else None

    def _oldest_usable(self, name: str) -> float:
        return max(time.monotonic() - FRESH_SECONDS, self._refreshed.get(name, -math.inf))

    def _listing(self, name: str) -> _Listing:
        if listing := self._at_hand(name):
            return listing
        with self._turns.at(name, f"the index's page for {name}"):
            if listing := self._at_hand(name):
                return listing
            asked, files = self._kept_files(name) or (time.monotonic(), self._remote_files(name))
            releases = _releases([*self._local_files(name), *files])
            self._listings.pop(name, None)
            listing = self._listings[name] = _Listing(asked, releases, {one.version: one for one in releases})
            if len(self._listings) > _MAX_LISTINGS:
                self._listings.popitem(last=False)
            return listing

    def _local_files(self, name: str) -> Iterator[_File]:
        for path in self.local_wheels():
            with suppress(ValueError):
                if parse_wheel_filename(path.name)[0] == name:
                    yield _File(filename=path.name, url=path.as_uri(), size=path.stat().st_size)

    def _address(self, name: str) -> str:
        return f"{self.url.rstrip('/')}/{name}/"

    def _kept_files(self, name: str) -> tuple[float, list[_File]] | None:
        """With the moment at which they were asked for."""
        address = self._address(name)
        if not self._kept or not (kept := self._kept.recall(("page", address), None)):
            return None
        moment, form, text = kept.split("\n", 2)
        asked = time.monotonic() - max(0, time.time() - float(moment))
        if asked <= self._oldest_usable(name):
            return None
        return asked, _read_page(name, address, Page(HTTPStatus.OK, form == "json", text))

    def _remote_files(self, name: str) -> list[_File]:
        address, moment = self._address(name), time.time()

        def read(page: Page) -> list[_File]:
            files = _read_page(name, address, page)
            if self._kept and files and not page.moved_to:
                with suppress(OSError):
                    self._kept.remember(("page", address), f"{moment}\n{'json' * page.is_json}\n{page.text}")
            return files

        return self._transfers.page(address, name, read)


def _read_page(name: str, address: str, page: Page) -> list[_File]:
    if page.status == HTTPStatus.NOT_FOUND:
        return []
    if not HTTPStatus.OK <= page.status < HTTPStatus.MULTIPLE_CHOICES:
        fault = Forbidden if page.status == HTTPStatus.FORBIDDEN else ServiceFault
        raise fault(f"The package index answered {page.status} for {name}.")
    try:
        files = _Page.model_validate_json(page.text).files if page.is_json else _read_html(page.text)
    except ValueError:
        raise ServiceFault(f"The package index gave a page for {name} that is not its list of files.") from None
    for file in files:
        if not file.url.startswith(("https://", "http://")):
            file.url = urljoin(page.moved_to or address, file.url)
    return files


def _read_html(page: str) -> list[_File]:
    """Any text parses as HTML, so a notice of maintenance or half a page has to be told by other means."""
    files = [file for file in _Anchors(page).files if _DISTRIBUTION.search(file.filename)]
    if not files and not _EMPTY_LISTING.search(page):
        raise ValueError("The page lists no files, and does not say that there are none.")
    page = page.lower()
    if page.rfind("<") > page.rfind(">") or page.rfind("<a ") > page.rfind("</a"):
        raise ValueError("The page ends within a link.")
    return files


def _releases(files: Iterable[_File]) -> tuple[Release, ...]:
    by_version: dict[Version, list[_File]] = defaultdict(list)
    for file in files:
        with suppress(ValueError):
            is_wheel = file.filename.endswith(".whl")
            by_version[_parse_wheel(file.filename)[0] if is_wheel else parse_sdist_filename(file.filename)[1]].append(
                file
            )
    return with_sources_worth_building([_release(version, by_version[version]) for version in sorted(by_version)])


def _release(version: Version, files: list[_File]) -> Release:
    sources = (file for file in files if not file.filename.endswith(".whl"))
    source = min(sources, key=lambda file: file.filename.endswith(".zip"), default=None)
    wheels = [file for file in files if file.filename.endswith(".whl")]
    # Most are for other systems. The first stays in any case, to tell which Pythons the release admits.
    wheels[1:] = (file for file in wheels[1:] if is_for_here(_parse_wheel(file.filename)[1]))
    return Release(
        version,
        wheels=tuple(map(_wheel, wheels)),
        uploaded=min((file.uploaded for file in files if file.uploaded), default=None),
        yanked=all(file.yanked for file in files),
        source=_wheel(source) if source else None,
    )


def _wheel(file: _File) -> Wheel:
    tags = _parse_wheel(file.filename)[1] if file.filename.endswith(".whl") else ANY_PYTHON
    python = _python_bounds(file.requires_python or "")
    return Wheel(file.filename, file.url, tags, file.size or 0, file.uploaded, python, file.hashes.get("sha256"))


def _parse_wheel(filename: str) -> tuple[Version, frozenset[Tag]]:
    """A large page has thousands of wheels, but only some hundred versions and sets of tags."""
    release, *tags = filename.removesuffix(".whl").rsplit("-", 3)
    return _version_of(release), _tags_of("-".join(tags))


@lru_cache(maxsize=1024)
def _version_of(release: str) -> Version:
    return parse_wheel_filename(f"{release}-py3-none-any.whl")[1]


@lru_cache(maxsize=1024)
def _tags_of(text: str) -> frozenset[Tag]:
    return parse_wheel_filename(f"name-1-{text}.whl")[3]


@lru_cache(maxsize=1024)
def _python_bounds(text: str) -> SpecifierSet | None:
    try:
        return SpecifierSet(text)
    except InvalidSpecifier:
        return None
