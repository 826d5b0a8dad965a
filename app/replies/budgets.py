"""What to tell the operator when a report's budget runs out."""

from app.domain.findings import Shortfall
from app.domain.run import Purpose
from app.replies.phrases import listing

_SETTINGS = {"runs": "RUNS", "time": "SECONDS", "download size": "DOWNLOAD", "disk space": "DISK"}
_WORK = {
    Purpose.REPRODUCE: "reproducing it",
    Purpose.REPEAT: "repeating runs",
    Purpose.MATRIX: "trying more releases",
    Purpose.REQUESTED: "the versions that were asked for",
    Purpose.BISECT: "narrowing the change",
    Purpose.CONFIRM: "confirming the boundary",
    Purpose.VERIFY: "trying fixes",
    Purpose.INSPECT: "looking at warnings and values",
    Purpose.MINIMISE: "minimising the script",
}


def what_was_left(shortfall: Shortfall) -> str:
    left = listing([_WORK[purpose] for purpose in shortfall.left])
    setting = f"`REPROBOT_BUDGET_{_SETTINGS[shortfall.budget]}`"
    return f"The budget for {shortfall.budget} ran out. Left unfinished: {left}. Raise {setting} to go further."
