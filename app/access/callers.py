"""API keys and reports' tokens. Both are long and random, so a fast digest protects them."""

import base64
import hashlib
import hmac
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from ipaddress import IPv6Address, IPv6Network

from sqlalchemy.exc import IntegrityError

from app.domain.errors import RefusedInput
from app.errors import NoSuchReport, NotAuthenticated
from app.store import keys, reports
from app.store.database import Database
from app.store.records import ApiKey

_KEY_PREFIX = "rbk_"
_TOKEN_PREFIX = "rbt_"
_KEY_NAME = re.compile(r"[A-Za-z0-9][\w.@-]{0,63}", re.ASCII)


@dataclass(frozen=True)
class Caller:
    """`name` tells callers apart: a key, or the address of a stranger. A `trusted` one may install any package.

    A `limited` one comes over HTTP. The command line and the bots have no one to tell to come back later.
    A `maintainer` may have candidates built.
    """

    name: str
    trusted: bool
    limited: bool = False
    maintainer: bool = False


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def report_token(report_id: str, seed: str) -> str:
    """The same for the same seed, so that a repeated request is given its token again although none is stored."""
    signed = hmac.digest(seed.encode(errors="replace"), report_id.encode(), "sha256")
    return _TOKEN_PREFIX + base64.urlsafe_b64encode(signed).decode().rstrip("=")


def create_key(database: Database, name: str) -> str:
    """Return the new key, which cannot be shown again."""
    if not _KEY_NAME.fullmatch(name):
        raise RefusedInput("A key's name has up to 64 letters, digits and . _ - @, and starts with a letter or digit.")
    key = _KEY_PREFIX + secrets.token_urlsafe(32)
    try:
        with database.write() as session:
            keys.add(session, name, digest(key), datetime.now(UTC))
    except IntegrityError:
        raise RefusedInput(f"A key named {name} exists already. Choose another name.") from None
    return key


def list_keys(database: Database) -> list[ApiKey]:
    with database.read() as session:
        return keys.every(session)


def revoke_key(database: Database, name: str) -> None:
    with database.write() as session:
        if not keys.revoke(session, name, datetime.now(UTC)):
            raise RefusedInput(f"There is no key named {name}. `reprobot keys list` shows the names.")


def key_holder(database: Database, secret: str | None) -> Caller:
    if secret is None:
        raise NotAuthenticated("This needs an API key. Send it as `Authorization: Bearer KEY`.")
    with database.read() as session:
        key = keys.find_valid(session, digest(secret))
    if key is None:
        raise NotAuthenticated("The API key is not known, or was revoked.")
    return Caller(f"key {key.id}", trusted=True, limited=True, maintainer=True)


def submitter(database: Database, secret: str | None, address: str) -> Caller:
    """Anyone may submit, but a wrong key is refused rather than quietly given a stranger's limits."""
    return _stranger(address) if secret is None else key_holder(database, secret)


def report_owner(database: Database, report_id: str, secret: str | None, address: str) -> Caller:
    """Accept the report's own token, or any API key."""
    if secret is None:
        raise NotAuthenticated("This needs the report's token or an API key. Send it as `Authorization: Bearer TOKEN`.")
    if secret.startswith(_KEY_PREFIX):
        return key_holder(database, secret)
    with database.read() as session:
        expected = reports.token_digest(session, report_id)
    if expected is None:
        raise NoSuchReport
    if not hmac.compare_digest(expected, digest(secret)):
        raise NotAuthenticated("That is not this report's token.")
    return _stranger(address)


def _stranger(address: str) -> Caller:
    """One IPv6 subscriber has a whole /64."""
    with suppress(ValueError):
        parsed = IPv6Address(address)
        address = str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
    return Caller(f"address {address}", trusted=False, limited=True)
