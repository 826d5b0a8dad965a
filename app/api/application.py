"""The API as an ASGI application."""

from importlib.metadata import version

from fastapi import FastAPI, Response
from fastapi_offline import FastAPIOffline
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from app.api import guards, problems
from app.api.metrics import Metrics, TimedRequests
from app.api.routes import bots, drafts, groups, known_issues, maintainers, operations, reports
from app.api.watching import NothingNew, Watcher
from app.bots.settings import BotSettings
from app.service import Service

PREFIX = "/api/v1"
_DESCRIPTION = """
Submit a Python error report. The response says at once whether it is a known issue. The script is then run in a
sandbox across versions, and the report fills with the verdict, the release that broke it and verified fixes.

Whoever has a report's id can read it. Keys and tokens go in `Authorization: Bearer`.
Errors are RFC 9457 problem documents.
"""


def create_api(service: Service) -> FastAPI:
    api = FastAPIOffline(
        title="reprobot",
        version=version("reprobot"),
        description=_DESCRIPTION,
        redoc_url=None,
        static_url="/docs/static",
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
    )
    api.state.service = service
    api.state.bot_settings = BotSettings()
    api.state.watcher = Watcher(service)
    api.state.metrics = Metrics(service)
    for router in (reports.router, maintainers.router, groups.router, drafts.router, known_issues.router, bots.router):
        api.include_router(router, prefix=PREFIX)
    api.include_router(bots.hook_router)
    api.include_router(operations.router)
    for kind in problems.HANDLED:
        api.add_exception_handler(kind, problems.respond)
    # Only this status stops a browser from connecting again.
    api.add_exception_handler(NothingNew, lambda *_: Response(status_code=204))
    api.add_middleware(guards.BodyLimit)
    api.add_middleware(guards.PrivateResponses)
    api.add_middleware(TimedRequests, api.state.metrics)
    api.add_middleware(ProxyHeadersMiddleware, list(service.settings.trusted_proxies))
    return api
