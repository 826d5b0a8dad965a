import re
from dataclasses import replace

from app.access.callers import Caller
from app.domain.findings import Repair, Shortfall
from app.domain.run import Purpose
from app.reports import lifecycle, queries
from app.store.records import Submission
from reprobot.triage.terminal import Terminal
from tests.reports.samples import FINDINGS, RUNS, idle_service, take_job

HOSTILE = "[bold]x[/nothing] :smile: \x1b]0;title\x07 \x9b2J"


def test_live_matrix_shows_the_runs_and_no_text_acts_as_markup_or_an_escape(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with idle_service(tmp_path) as service:
        first = lifecycle.submit(service, Submission(traceback=f"ValueError: {HOSTILE}"), Caller("me", True)).report
        attempt = take_job(service)
        for run in RUNS:
            attempt.record(run)
        terminal = Terminal()
        terminal.show_first_answer(first, heading=HOSTILE)
        with terminal.following(lambda: queries.get_report(service, first.id)):
            pass
        live = capsys.readouterr().out
        attempt.finish(replace(FINDINGS, reason=HOSTILE, notes=(HOSTILE,), repairs=(Repair(HOSTILE, HOSTILE),)))
        terminal.show_findings(first, queries.get_report(service, first.id))
        final = capsys.readouterr().out

    assert "Runs so far: 4" in live
    assert "1.5.3" in live
    assert "last good 1.5.3, first bad 2.0.0" in final
    assert final.count("[bold]x[/nothing] :smile:") == 4
    assert not re.search("\x1b]|\x07|\x9b", live + final)


def test_diff_that_holds_a_stand_in_comes_with_a_warning(tmp_path, capsys):
    with idle_service(tmp_path) as service:
        first = lifecycle.submit(service, Submission(traceback="ValueError: bad"), Caller("me", True)).report
        take_job(service).finish(replace(FINDINGS, repairs=(Repair("Indented", "+log_in('masked1a2b')"),)))
        Terminal().show_findings(first, queries.get_report(service, first.id))
    assert capsys.readouterr().out.count("is masked in this code") == 1


def test_answer_has_its_runs_output_the_earlier_file_and_the_budget_to_raise(tmp_path, capsys):
    with idle_service(tmp_path) as service:
        first = lifecycle.submit(service, Submission(traceback="ValueError: bad"), Caller("me", True)).report
        attempt = take_job(service)
        attempt.record(replace(RUNS[0], output="epoch 1 of 2\n"))
        attempt.finish(replace(FINDINGS, shortfalls=(Shortfall("runs", (Purpose.MINIMISE,)),)))
        terminal = Terminal()
        for name in ("first.md", "second.md"):
            terminal.show_findings(first, queries.get_report(service, first.id), name)
    shown = " ".join(capsys.readouterr().out.split())
    for words in ("epoch 1 of 2", "same signature as first.md", "minimising the script", "REPROBOT_BUDGET_RUNS"):
        assert words in shown
