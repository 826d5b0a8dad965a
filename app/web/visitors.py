"""Who is at the browser, and whether a form came from one of our pages.

The cookies hold the very secrets that the API takes, and each request checks them against the database. So no process
keeps a session, and revoking a key ends its sign-ins at once.
"""

import hmac
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, Request, Response
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException

from app.access import callers
from app.api.dependencies import TheService, client_address
from app.errors import NotAuthenticated
from app.web.addresses import public_url, root_of

PROOF_FIELD = "csrf"
_KEY_COOKIE, _KEY_LIFE = "reprobot_key", timedelta(days=7)
_TOKEN_COOKIE, _TOKEN_LIFE = "reprobot_token", timedelta(days=365)


class SignInNeeded(Exception):
    pass


@dataclass(frozen=True)
class Visitor:
    """Someone with a valid secret. `proof` goes into their forms, as another site cannot derive it."""

    caller: callers.Caller
    proof: str

    def check(self, form: FormData) -> callers.Caller:
        given = form.get(PROOF_FIELD)
        if not (isinstance(given, str) and hmac.compare_digest(given.encode(errors="replace"), self.proof.encode())):
            raise HTTPException(403, "The page was out of date, so nothing was changed. Send the form again.")
        return self.caller


def refuse_other_sites(request: Request) -> None:
    """Guards every form, even those sent with no secret. Browsers leave `Sec-Fetch-Site` out over plain HTTP."""
    if request.method in ("GET", "HEAD"):
        return
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    ours = (request.headers.get("host"), urlsplit(public_url(request)).netloc)
    if site in ("same-origin", "none") or (site is None and (origin is None or origin.partition("://")[2] in ours)):
        return
    raise HTTPException(403, "The form came from another site, so nothing was changed.")


def remember_key(request: Request, response: Response, key: str | None) -> None:
    """None signs out."""
    _set_cookie(request, response, _KEY_COOKIE, key, "/", _KEY_LIFE)


def remember_token(request: Request, response: Response, report_id: str, token: str | None) -> None:
    """The browser sends the token to this report's pages alone. None forgets it."""
    _set_cookie(request, response, _TOKEN_COOKIE, token, f"/reports/{report_id}", _TOKEN_LIFE)


def _set_cookie(request: Request, response: Response, name: str, value: str | None, path: str, life: timedelta) -> None:
    response.set_cookie(
        name,
        value or "",
        max_age=int(life.total_seconds()) if value else 0,
        path=f"{root_of(request)}{path}",
        secure=public_url(request).startswith("https:"),
        httponly=True,
        samesite="lax",
    )


def _visitor(caller: callers.Caller, secret: str) -> Visitor:
    return Visitor(caller, hmac.new(secret.encode(), b"form", "sha256").hexdigest())


def signed_in(request: Request, service: TheService) -> Visitor | None:
    """Also leaves the answer on the request, for the frame of whichever page is rendered."""
    if key := request.cookies.get(_KEY_COOKIE):
        with suppress(NotAuthenticated):
            maintainer = request.state.maintainer = _visitor(callers.key_holder(service.database, key), key)
            return maintainer
    return None


MaybeMaintainer = Annotated[Visitor | None, Depends(signed_in)]


def _maintainer(maintainer: MaybeMaintainer) -> Visitor:
    if maintainer is None:
        raise SignInNeeded
    return maintainer


def owner_at(request: Request, report_id: str, service: TheService, maintainer: MaybeMaintainer) -> Visitor | None:
    if maintainer is None and (token := request.cookies.get(_TOKEN_COOKIE)):
        with suppress(NotAuthenticated):
            return _visitor(callers.report_owner(service.database, report_id, token, client_address(request)), token)
    return maintainer


Maintainer = Annotated[Visitor, Depends(_maintainer)]
MaybeOwner = Annotated[Visitor | None, Depends(owner_at)]


def owner_of(visitor: Visitor | None, form: FormData) -> callers.Caller:
    if visitor is None:
        raise HTTPException(403, "Only the reporter or a maintainer can do that. Enter the report's token, or sign in.")
    return visitor.check(form)


async def _form(request: Request) -> FormData:
    return await request.form()


Sent = Annotated[FormData, Depends(_form)]


async def _acting_maintainer(maintainer: Maintainer, form: Sent) -> callers.Caller:
    return maintainer.check(form)


async def _acting_owner(owner: MaybeOwner, form: Sent) -> callers.Caller:
    return owner_of(owner, form)


ActingMaintainer = Annotated[callers.Caller, Depends(_acting_maintainer)]
ActingOwner = Annotated[callers.Caller, Depends(_acting_owner)]
