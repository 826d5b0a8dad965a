"""The pages and the API as one ASGI application."""

from pathlib import Path
from urllib.parse import urlencode

from fastapi import Depends, FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

from app.api import problems
from app.api.application import PREFIX, create_api
from app.service import Service
from app.web import visitors
from app.web.addresses import path_of, see_other
from app.web.rendering import render
from app.web.routes import drafts, entries, groups, inbox, known_issues, operations, reports, signing_in, submitting


def create_site(service: Service) -> FastAPI:
    site = create_api(service)
    on_every_page = [Depends(visitors.refuse_other_sites), Depends(visitors.signed_in)]
    for pages in (submitting, reports, known_issues, signing_in, inbox, groups, drafts, entries, operations):
        site.include_router(pages.router, include_in_schema=False, dependencies=on_every_page)
    site.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in problems.HANDLED:
        site.add_exception_handler(kind, _respond)
    site.add_exception_handler(visitors.SignInNeeded, _ask_to_sign_in)
    return site


def _respond(request: Request, error: Exception) -> Response:
    """A browser outside the API gets the problem as a page."""
    if path_of(request).startswith(PREFIX) or "text/html" not in request.headers.get("accept", ""):
        return problems.respond(request, error)
    return render(request, "problem.html", error)


def _ask_to_sign_in(request: Request, _: Exception) -> Response:
    if request.method != "GET":
        return see_other(request, "/sign-in?ended=yes")
    wanted = f"{path_of(request)}?{request.url.query}".rstrip("?")
    return see_other(request, f"/sign-in?{urlencode({'next': wanted})}")
