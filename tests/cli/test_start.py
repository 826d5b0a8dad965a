"""What `triage` imports and stores on the way to its first answer."""

import json
import re
import subprocess
import sys
from contextlib import closing

import pytest
from sqlalchemy import inspect

from app.catalog import load_catalog, memo
from app.matching.retrieval.encoder import EncoderSource
from app.settings import Settings
from app.store.database import Database
from app.store.records import Submission
from reprobot.throwaway import throwaway_service
from reprobot.triage.compiled_patterns import BASIS, patterns_kept
from reprobot.triage.single import SingleReport
from tests.cli.commands import reprobot
from tests.reports.samples import KNOWN_ISSUE, POST

MODEL = Settings.model_fields["encoder"].default
SLOW = {"alembic", "celery", "fastapi", "libcst", "numpy", "sqlalchemy", "tokenizers", "torch", "transformers"}
UNKNOWN = "ValueError: the warp of zanzibar snapped"


def triage(tmp_path, post, *files):
    """Return the last answer, and which of the slow packages were imported."""
    variables = {"REPROBOT_DATA_DIR": str(tmp_path), "REPROBOT_CACHE_DIR": str(tmp_path / "cache")}
    variables |= {"REPROBOT_ENCODER": MODEL, "PYTHONPROFILEIMPORTTIME": "1"}
    done = reprobot("triage", "--no-run", "--json", *files, "-", variables=variables, stdin=post)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    return json.loads(done.stdout.splitlines()[-1]), imported & SLOW


def test_report_that_a_pattern_settles_imports_nothing_slow_even_beside_a_servers_database(tmp_path):
    with closing(Database(Settings(data_dir=tmp_path, database_url=None))) as database:
        database.migrate()
    for _cache in ("empty", "full"):
        answer, imported = triage(tmp_path, POST)
        assert (answer["matches"][0]["id"], imported) == (KNOWN_ISSUE, set())


def test_unknown_error_is_encoded_without_torch_and_leaves_none_of_its_text(tmp_path):
    EncoderSource(MODEL).get()
    answer, imported = triage(tmp_path, UNKNOWN)
    assert (answer["matches"], answer["notes"], imported) == ([], [], {"numpy", "tokenizers"})
    kept = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert kept
    assert not any(b"zanzibar" in path.read_bytes() for path in kept)


def test_several_reports_share_a_database_that_is_not_migrated(tmp_path):
    (tmp_path / "post.md").write_text(POST)
    assert triage(tmp_path, POST, str(tmp_path / "post.md"))[1] == {"sqlalchemy"}


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("reprobot.throwaway, workers.investigation", (SLOW | {"docker"}) - {"sqlalchemy"}),
        ("reprobot.triage.files, workers.investigation", SLOW | {"docker", "httpx", "PIL", "rich"}),
        ("app.catalog.rewriting.applying", {"libcst.matchers"}),
    ],
)
def test_runs_and_rewrites_do_not_wait_for_what_they_may_not_need(modules, unwanted):
    program = f"import sys, {modules}; print(*sys.modules)"
    assert not unwanted & set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_throwaway_database_has_the_migrated_columns(tmp_path):
    columns = []
    for prepare in (Database.create_tables, Database.migrate):
        with closing(Database(Settings(data_dir=tmp_path / prepare.__name__, database_url=None))) as database:
            prepare(database)
            tables = inspect(database.engine).get_multi_columns()
            columns.append({(table, each["name"], each["nullable"]) for table in tables for each in tables[table]})
    assert columns[0] < columns[1]


@pytest.mark.parametrize("text", [POST, UNKNOWN, "How do I sort a list?", '{"log": "KeyError: \\ud800 \\u0000\\n"}'])
def test_unstored_report_is_what_the_database_gives(tmp_path, text):
    settings, issues = Settings(encoder="off", cache_dir=tmp_path), load_catalog()[::50]
    submission = Submission(text=text, run=False, notes=("A file is called \udcff.",))
    with throwaway_service(settings, issues, run=False) as service:
        stored = vars(service.submit(submission))
    single = SingleReport(settings, issues)
    unstored = vars(single.finished(single.submit(submission)))
    for name in ("id", "group", "created_at", "finished_at"):
        assert type(stored.pop(name)) is type(unstored.pop(name))
    assert unstored == stored


def test_kept_pattern_is_the_one_that_re_compiles(tmp_path):
    text, path = r"(?m)^(?P<word>wär+p) (\d)(?<!0)|[^\x00-\u4e00]", tmp_path / "patterns"
    expected = re.compile(text, re.IGNORECASE)
    for _cache in ("empty", "full"):
        re.purge()
        with patterns_kept(path):
            pattern = re.compile(text, re.IGNORECASE)
        found = pattern.search("a\nWÄRRP 7")
        assert (pattern, found["word"], found[2], found.lastgroup) == (expected, "WÄRRP", "7", None)
    re.compile("compiled after the block")
    assert [key.partition(" ")[2] for key in memo.read(path, BASIS)] == [text]
