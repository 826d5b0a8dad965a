import json

from tests.cli.commands import reprobot
from tests.package_index import GADGET_POST
from tests.reports.samples import KNOWN_ISSUE, POST, QUESTION
from tests.servers import free_port


def test_json_has_a_line_for_each_accepted_file_in_order_and_refusals_are_named(variables, tmp_path):
    contents = {"post.md": POST.encode(), "empty.txt": b"", "shot.png": b"\x89PNG" + bytes(99), "big.log": b"x" * 2**21}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    files = [tmp_path / "post.md", tmp_path / "empty.txt", "-", tmp_path / "shot.png", tmp_path / "big.log", tmp_path]
    # The operator's own database and broker are left alone.
    elsewhere = {"REPROBOT_DATABASE_URL": f"sqlite:///{tmp_path / 'data' / 'real.db'}", "REPROBOT_BROKER_URL": "unused"}
    done = reprobot("triage", "--json", "--no-run", *files, variables=variables | elsewhere, stdin=QUESTION)

    failure, question = map(json.loads, done.stdout.splitlines())
    assert (failure["matches"][0]["id"], failure["reproduction"]["verdict"]) == (KNOWN_ISSUE, "not_attempted")
    assert (question["kind"], question["failure"]) == ("question", None)
    assert done.returncode == 2
    causes = [("empty.txt", "empty"), ("shot.png", "binary"), ("big.log", "1 MB"), (tmp_path.name, "cannot be read")]
    for line, (name, cause) in zip(done.stderr.splitlines(), causes, strict=True):
        assert f"{name}: " in line
        assert cause in line
    assert not (tmp_path / "data").exists()


def test_characters_that_the_terminal_lacks_are_escaped(variables, tmp_path):
    (tmp_path / "post.md").write_bytes("KeyError: 'größe'".encode())
    done = reprobot("triage", "--no-run", tmp_path / "post.md", variables=variables | {"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0, done.stderr
    assert r"KeyError: 'gr\xf6\xdfe'" in done.stdout


def test_report_is_reproduced_bisected_and_fixed_with_no_server(settings_variables):
    done = reprobot("triage", "-", variables=settings_variables, stdin=GADGET_POST)
    assert done.returncode == 0, done.stderr
    for shown in ("Reproduced.", "Ran your script on releases of gadget", "gadget: last good", "Verified fix:"):
        assert shown in done.stdout


def test_unreachable_index_is_retried_and_then_named_as_our_fault(settings_variables, tmp_path):
    variables = settings_variables | {
        "REPROBOT_INDEX_URL": f"http://127.0.0.1:{free_port()}/simple",
        "REPROBOT_RETRY_SECONDS": "0.01",
        "REPROBOT_MAX_ATTEMPTS": "2",
    }
    done = reprobot("triage", "--json", "-", variables=variables, stdin=GADGET_POST)
    report = json.loads(done.stdout)
    assert (done.returncode, report["status"], report["reproduction"]["verdict"]) == (1, "failed", None)
    assert "index" in report["error"]
    assert report["error"].endswith("Gave up after 2 attempts.")


def test_project_owns_a_bare_version_and_a_release_to_try_makes_a_question_a_report(variables):
    post = "Is there a neater way? Version 1.2.3 here.\n\n```python\nimport gadget\nprint(gadget.size())\n```\n"
    options = ("--json", "--no-run", "--project", "Gadget", "--try", "gadget==1.0", "--try", "gadget==2.0")
    report = json.loads(reprobot("triage", *options, "-", variables=variables, stdin=post).stdout)
    assert (report["kind"], report["environment"]["packages"]) == ("failure", {"gadget": "1.2.3"})


def test_release_to_try_without_a_version_is_refused(variables):
    done = reprobot("triage", "--try", "gadget", "-", variables=variables, stdin=POST)
    assert (done.returncode, done.stdout) == (2, "")
    assert "such as pandas==2.2.0" in done.stderr


def test_one_report_alone_gets_the_answer_that_it_gets_through_the_database(settings_variables, tmp_path):
    def steady(report):
        del report["id"], report["created_at"], report["finished_at"]
        for run in report["reproduction"]["runs"]:
            del run["seconds"]
        return report | {"group": bool(report["group"])}

    (tmp_path / "question.md").write_text(QUESTION)
    alone, first_of_two = (
        reprobot("triage", "--json", "--verbose", "-", *more, variables=settings_variables, stdin=GADGET_POST)
        for more in ([], [tmp_path / "question.md"])
    )
    assert steady(json.loads(alone.stdout)) == steady(json.loads(first_of_two.stdout.splitlines()[0]))
    published = [line.partition("Published: ")[2].split() for line in alone.stderr.splitlines()]
    wanted = ["verdict", "boundaries", "fixes", "minimal_script"]
    assert [name for names in published for name in names if name in wanted] == wanted
