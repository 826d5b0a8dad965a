"""What follows an attempt that a fault of ours ended."""

import logging

from app.domain.errors import ServiceFault
from app.settings import Settings

log = logging.getLogger(__name__)

_MAX_DOUBLINGS = 5


def cause_of(error: Exception) -> str:
    """Log the error that is being handled, and return a sentence on it that anyone may read."""
    if isinstance(error, ServiceFault):
        log.warning("The attempt failed. %s", error)
        return f"{str(error).rstrip('.')}."
    # Its message may hold paths or addresses of the service, so only the log has it.
    log.exception("The investigation raised")
    return f"An unexpected {type(error).__name__} was raised; the service's log has the details."


def final_error(settings: Settings, cause: str, attempts: int) -> str | None:
    """None while attempts are left."""
    return (
        None if attempts < settings.max_attempts else f"{cause} Gave up after {attempts} attempt{'s' * (attempts > 1)}."
    )


def doubled(seconds: float, times: int) -> float:
    return seconds * float(2 ** min(times, _MAX_DOUBLINGS))
