import codecs
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from reprobot_client.patching import patch_file, patched
from tests.servers import free_port

REPRO = [sys.executable, "-m", "reprobot_client"]
TRAIN = """import collections
import sys

import gadget
from helpers.sizes import TIMES

print(gadget.turn(TIMES), isinstance(sys.argv[2], collections.Mapping))
"""
LOOKS_AROUND = """
import os, sys
print(sys.argv, sys.path, __name__, os.environ["PYTHONPATH"], sys.excepthook is sys.__excepthook__, input())
"""


def run(*command, stdin="typed\n"):
    done = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, text=True, timeout=300)
    return done.returncode, done.stdout, done.stderr


@pytest.fixture
def project(user):
    (user / "helpers").mkdir()
    (user / "helpers/__init__.py").write_text("")
    (user / "helpers/sizes.py").write_text("TIMES = 3\n")
    (user / "unused.py").write_text("NOT_IMPORTED = 1\n")
    (user / "train.py").write_bytes(TRAIN.replace("\n", "\r\n").encode("utf-8-sig"))
    return user


@pytest.mark.parametrize("start", [["main.py"], ["-u", "-W", "error", "-m", "main"]])
@pytest.mark.parametrize(
    "ending", ["", "sys.exit(3)", "1 / 0", "raise KeyboardInterrupt", "sys.stdout.flush(); os.abort()", "def ("]
)
def test_a_program_has_the_output_and_the_status_that_python_gives_it(user, start, ending):
    (user / "main.py").write_text(LOOKS_AROUND + ending)
    (user / "traceback.py").write_text("raise SystemExit('a module of the standard library is shadowed')")
    # As a command, the client has no working folder on its own path.
    client = [sys.executable, "-P", *REPRO[1:]]
    plain, ours = (run(*command, *start, "--yes", "a b") for command in ([sys.executable], client))
    assert ours[:2] == plain[:2]
    assert ours[2].startswith(plain[2])
    assert ("This is the report" in ours[2]) == (ending not in ("", "raise KeyboardInterrupt"))


def test_from_a_failure_to_a_patched_script_with_two_answers_at_a_terminal(project, server):
    ours, theirs = pty.openpty()
    os.write(ours, b"y\ny\n")
    command = [*REPRO, "--server", server.address, "train.py", "--epochs", "2"]
    with subprocess.Popen(command, stdin=theirs, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        # Reading fails once the other side has closed.
        with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
            while chunk := terminal.read(4096):
                shown += chunk
    text = shown.decode()
    assert process.returncode == 1
    order = ["gadget==2.1.0", "Send it to", "Runs so far", "Verified fix", "Apply the verified patch", "Patched"]
    assert sorted(order, key=text.index) == order
    data = (project / "train.py").read_bytes()
    assert data.startswith(codecs.BOM_UTF8)
    assert data.count(b"\n") == data.count(b"\r\n")
    assert run(sys.executable, "train.py", "--epochs", "2")[:2] == (0, "1080 False\n")


def test_the_markdown_is_a_whole_report_and_only_that(project, server):
    (project / "helpers/sizes.py").write_text("TIMES = 3\nprint('loading')\n")
    status, report, _ = run(*REPRO, "--markdown", project / "train.py", "--epochs", "2")
    assert (status, report.split("\n")[0]) == (1, "`train.py`:")
    assert not re.search(f"NOT_IMPORTED|bystander|{project}", report)
    assert run(*REPRO, "--markdown")[1] == report
    accepted = server.post("/reports", content=report).json()
    answer = server.get(f"/reports/{accepted['id']}?wait=300").json()
    assert (answer["reproduction"]["verdict"], answer["missing"]) == ("reproduced", [])
    assert answer["environment"]["packages"] == {"gadget": "2.1.0"}


def test_shapes_are_told_and_contents_only_on_request(user):
    (user / "fit.py").write_text(
        "import numpy as np\n"
        "class Model:\n"
        "    def fit(self, batch, other):\n"
        "        self.weights = np.full((4, 2), 3 * 259, 'float32')\n"
        "        return (self.weights\n"
        "                @ batch['x'])\n"
        "Model().fit({'x': np.arange(3)}, np.ones(9))\n"
    )
    report = run(*REPRO, "--markdown", "fit.py")[1]
    told = re.findall(r"- `(.*)` has (.*)", report)
    assert dict(told) == {"self.weights": "shape (4, 2), dtype float32", "batch['x']": "shape (3,), dtype int64"}
    assert "777" not in report
    assert "777" in run(*REPRO, "--markdown", "--values", "fit.py")[1]


def test_a_data_file_goes_only_when_it_is_attached(user, server):
    (user / "rows.csv").write_text("a,b\n1,x\n")
    (user / "read.py").write_text("int(open('rows.csv').read().split(',')[-1])\n")
    assert "**Reproduced" not in run(*REPRO, "--yes", "--server", server.address, "read.py")[2]
    assert "**Reproduced" in run(*REPRO, "--yes", "--server", server.address, "--attach", "rows.csv", "--last")[2]


@pytest.mark.parametrize(
    ("module", "shown"),
    [("import ctypes\nctypes.string_at(0)\n", "Segmentation fault"), ("def (\n", "SyntaxError"), ("[][0]\n", "Index")],
)
def test_a_module_that_crashes_or_fails_to_load_is_in_the_report(project, module, shown):
    (project / "helpers/sizes.py").write_text(module)
    report = run(*REPRO, "--markdown", "train.py")[1]
    assert f"`helpers/sizes.py`:\n\n```python\n{module}```" in report
    assert shown in report
    assert "gadget==2.1.0" in report


def test_nothing_is_sent_on_piped_input_and_an_unreachable_server_loses_nothing(project):
    address = f"http://127.0.0.1:{free_port()}"
    assert "Nothing was sent" in run(*REPRO, "--server", address, "train.py", stdin="y\n")[2]
    status, _, said = run(*REPRO, "--yes", "--server", address, "train.py")
    [saved] = project.glob("repro-report-*.md")
    assert (status, saved.read_text()) == (1, run(*REPRO, "--markdown")[1])
    assert re.search(f"could not be reached.*{saved.name}.*repro --last", said)


def test_a_patch_is_applied_only_where_its_lines_are_and_only_to_the_text_that_ran(tmp_path):
    diff = "--- a/script.py\n+++ b/script.py\n@@ -1,3 +1,3 @@\n a = 1\n \n-b = 2\n+b = 3\n"
    assert patched("# moved\na = 1  \n\nb = 2\n", diff) == "# moved\na = 1  \n\nb = 3\n"
    assert patched("a = 1\n\nb = 22\n", diff) is None
    assert patched("#\n" + "a = 1\n\nb = 2\n" * 2, diff) is None
    (tmp_path / "a.py").write_text("edited = True\n")
    assert not patch_file(tmp_path / "a.py", "b = 2\n", "b = 3\n")
    assert (tmp_path / "a.py").read_text() == "edited = True\n"
