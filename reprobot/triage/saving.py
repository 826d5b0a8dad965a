"""`reprobot triage --save`."""

import sys
from pathlib import Path

from app.domain.errors import ServiceFault
from app.reports.answers import fixes_of
from app.store.records import Report


def save_files(report: Report, folder: Path) -> None:
    """Write what the report has of the three, and say which."""
    patch = next((fix.diff for fix in fixes_of(report) if fix.verified and fix.diff), None)
    findings = report.findings
    wanted = {"reproducer.py": findings.reproducer, "test_regression.py": findings.regression_test, "fix.patch": patch}
    files = {name: text for name, text in wanted.items() if text}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise ServiceFault(f"Cannot write to {folder}: {error.strerror}.") from None
    print(f"Saved {', '.join(files)} in {folder}." if files else "There is nothing to save.", file=sys.stderr)
