"""The form, and what it shows while someone pastes."""

import tomllib
from importlib.resources import files

from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException

from app.access import callers, limits
from app.api.dependencies import TheService, client_address
from app.domain.errors import RefusedInput, ServiceFault
from app.domain.findings import Findings
from app.errors import NotAuthenticated
from app.intake.reported import symptom_of
from app.reports import lifecycle
from app.triage import recognition
from app.web.addresses import see_other
from app.web.mistakes import with_labels
from app.web.pastes import Pasted
from app.web.rendering import render
from app.web.visitors import MaybeMaintainer, remember_token

router = APIRouter()

EXAMPLES = tomllib.loads(files("app.web").joinpath("examples.toml").read_text(encoding="utf-8"))


@router.get("/")
def form_page(request: Request, example: str = "", text: str = "") -> Response:
    entered = {"text": EXAMPLES[example]["text"] if example in EXAMPLES else text}
    return render(request, "form.html", entered=entered, file_names=[], examples=EXAMPLES)


@router.post("/")
def submit_form(request: Request, service: TheService, paste: Pasted, maintainer: MaybeMaintainer) -> Response:
    try:
        stranger = callers.submitter(service.database, None, client_address(request))
        caller = maintainer.check(paste.form) if maintainer else stranger
        submission = paste.submission()
        accepted = lifecycle.submit(service, submission, caller, paste.idempotency_key(submission))
    except (RefusedInput, NotAuthenticated, ServiceFault, HTTPException) as error:
        return render(request, "form.html", error, examples=EXAMPLES, **paste.kept)
    response = see_other(request, f"/reports/{accepted.report.id}")
    remember_token(request, response, accepted.report.id, accepted.token)
    return response


@router.post("/preview")
def preview(request: Request, service: TheService, paste: Pasted, maintainer: MaybeMaintainer) -> Response:
    """A piece of the form's page. Nothing is stored or run."""
    try:
        if not maintainer:
            limits.allow_match(service, callers.submitter(service.database, None, client_address(request)))
        reading, recognised = recognition.match_only(service.matcher, paste.submission())
    except (RefusedInput, NotAuthenticated) as refusal:
        return render(request, "recognised.html", refusal=with_labels(str(refusal)))
    symptom = symptom_of(reading, Findings())
    return render(request, "recognised.html", refusal=None, reading=reading, symptom=symptom, advice=recognised.advice)
