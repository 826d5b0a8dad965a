"""The bots' settings, apart from the rest so that workers which run code need none. See `docs/bots.md`."""

import re
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, SecretStr, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.distributions import canonical_name, distribution_of, well_known
from app.domain.errors import RefusedInput
from app.domain.findings import Verdict
from app.settings import Names
from app.triage.admission import project_named

REPOSITORY = r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}/\.{0,2}[A-Za-z0-9_-][A-Za-z0-9_.-]{0,99}"


class Mode(StrEnum):
    POST = "post"
    REVIEW = "review"
    DRY_RUN = "dry-run"


def _address(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("Give an address such as https://forum.example.org")
    if parts.username or parts.query or parts.fragment:
        raise ValueError("Give the address without a user, a query or a fragment")
    return url.strip().rstrip("/")


def _credential(secret: SecretStr) -> SecretStr:
    # The HTTP library would quote a header that it cannot send in its error.
    value = secret.get_secret_value().strip()
    if not (value.isascii() and value.isprintable()):
        raise ValueError("It has a line break or a character outside ASCII")
    return SecretStr(value)


def _private_key(secret: SecretStr) -> SecretStr:
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    given = secret.get_secret_value()
    try:
        pem = given.replace("\\n", "\n") if "-----BEGIN" in given else Path(given).expanduser().read_text()
        if isinstance(load_pem_private_key(pem.encode(), None), RSAPrivateKey):
            return SecretStr(pem)
    except (OSError, ValueError, TypeError):
        pass
    raise ValueError("Give the App's RSA key as PEM text, or the path of a readable file that holds it")


def _repositories(names: tuple[str, ...]) -> tuple[str, ...]:
    if not all(re.fullmatch(REPOSITORY, name) for name in names):
        raise ValueError("Give each as OWNER/REPO")
    return tuple(name.lower() for name in names)


def _projects(projects: dict[str, str]) -> dict[str, str]:
    try:
        return {place.lower(): name and project_named(name) for place, name in projects.items()}
    except RefusedInput as refusal:
        raise ValueError(str(refusal)) from None


_Address = Annotated[str, AfterValidator(_address)]
_Credential = Annotated[SecretStr, AfterValidator(_credential)]


class BotSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="REPROBOT_", env_ignore_empty=True, frozen=True)

    bot_mode: Mode = Mode.POST
    bot_announce_fixes: bool = False
    bot_poll_seconds: NonNegativeFloat = 120
    bot_timeout_seconds: PositiveFloat = 30
    bot_projects: Annotated[dict[str, str], AfterValidator(_projects)] = Field(default_factory=dict)

    discourse_url: _Address | None = None
    discourse_api_key: _Credential | None = None
    discourse_api_username: str = "reprobot"
    discourse_webhook_secret: SecretStr | None = None
    discourse_categories: Names = ()
    discourse_post_length: Annotated[int, Field(ge=2000)] = 32_000

    github_api_url: _Address = "https://api.github.com"
    github_token: _Credential | None = None
    github_app_id: str | None = None
    github_private_key: Annotated[SecretStr, AfterValidator(_private_key)] | None = None
    github_webhook_secret: SecretStr | None = None
    github_repositories: Annotated[Names, AfterValidator(_repositories)] = ()
    github_labels: dict[Verdict, Annotated[str, Field(min_length=1, max_length=50)]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.discourse_api_key and not self.discourse_url:
            raise ValueError("REPROBOT_DISCOURSE_API_KEY needs REPROBOT_DISCOURSE_URL")
        if bool(self.github_app_id) != bool(self.github_private_key):
            raise ValueError("REPROBOT_GITHUB_APP_ID and REPROBOT_GITHUB_PRIVATE_KEY go together")
        if self.github_app_id and self.github_token:
            raise ValueError("Set REPROBOT_GITHUB_TOKEN or REPROBOT_GITHUB_APP_ID, but not both")
        return self

    @property
    def has_github_credentials(self) -> bool:
        return bool(self.github_token or self.github_app_id)

    def serves_repository(self, repository: str) -> bool:
        return not self.github_repositories or repository in self.github_repositories

    def project_of(self, places: Sequence[str]) -> str | None:
        """Return the distribution that posts in a repository or category are about. The operator's word comes first."""
        lowered = [place.lower() for place in places]
        if mapped := [self.bot_projects[place] for place in lowered if place in self.bot_projects]:
            return mapped[0] or None
        names = (place.rpartition("/")[2] for place in lowered)
        known = (canonical_name(name) if canonical_name(name) in well_known() else _provider(name) for name in names)
        return next(filter(None, known), None)


def _provider(name: str) -> str | None:
    """`numpy.org` is a website, not a module of NumPy."""
    return None if "." in name else distribution_of(name)
