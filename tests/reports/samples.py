"""A service whose jobs wait for the test to take them, and reports to send to it."""

from contextlib import contextmanager

from app.domain.environment import Lock
from app.domain.findings import Boundary, Change, Findings, Fix, Repair, ScriptSource, Verdict, Verification
from app.domain.run import Device, Outcome, Purpose, Run
from app.jobs import attempts
from app.settings import Settings
from reprobot.wiring import open_service

SCRIPT = "import pandas as pd\n\nscores = pd.DataFrame({'points': [3]})\nscores.append({'points': 4})\n"
ERROR = "AttributeError: 'DataFrame' object has no attribute 'append'"
TRACEBACK = f'Traceback (most recent call last):\n  File "scores.py", line 4, in <module>\n{ERROR}\n'
POST = f"This fails with pandas 2.2.1:\n\n```python\n{SCRIPT}```\n\n```\n{TRACEBACK}```\n"
QUESTION = "What is the best way to keep a running total per team? Is there a recommended approach?"
KNOWN_ISSUE = "pandas-append-removed"


def _run(run_id, purpose, outcome, version, output=""):
    return Run(run_id, purpose, outcome, Lock("3.11", (("pandas", version),)), SCRIPT, "pandas", output=output)


RUNS = (
    _run("own", Purpose.REPRODUCE, Outcome.SAME_FAILURE, "2.2.1", output="<script>alert(1)</script>\x1b[2J"),
    _run("old", Purpose.BISECT, Outcome.PASSED, "1.5.3"),
    _run("new", Purpose.BISECT, Outcome.SAME_FAILURE, "2.0.0"),
    _run("fix", Purpose.VERIFY, Outcome.PASSED, "2.2.1"),
)
FINDINGS = Findings(
    Verdict.REPRODUCED,
    "Your script raised the same `AttributeError`.",
    notes=("It printed `<b>bold</b>`.",),
    run="own",
    repairs=(Repair("Added `import pandas as pd`", "+import pandas as pd\n"),),
    boundaries=(Boundary("pandas", "1.5.3", "2.0.0", Change.BROKE, exact=True),),
    fixes=(
        Fix(
            "Use `pd.concat`",
            KNOWN_ISSUE,
            diff="-scores.append(row)\n+pd.concat([scores, row])\n",
            verified_on=Verification("fix", Device.CPU, ScriptSource.REPORTER),
        ),
    ),
    reproducer=f'# /// script\n# dependencies = ["pandas==2.2.1"]\n# ///\n{SCRIPT}',
)


@contextmanager
def idle_service(folder, **changes):
    defaults = {"database_url": None, "broker_url": None, "public_url": None, "encoder": "off"}
    # The tests of one process share what matching derives from the catalog.
    cache = folder.parent / "shared-cache"
    with open_service(Settings(data_dir=folder / "data", cache_dir=cache, **defaults | changes)) as service:
        yield service


def take_job(service):
    return attempts.claim(service, attempts.next_due(service))


def finish_job(service):
    """Write what an investigation of `POST` would, through its own journal."""
    attempt = take_job(service)
    for run in RUNS:
        attempt.record(run)
    attempt.finish(FINDINGS)
