"""Whole investigations, with uv and the sandbox, on tiny wheels."""

import os
import subprocess
import sys

import pytest
from uv import find_uv_bin

from app.domain.advice import Advice, Match, Remedy
from app.domain.errors import ServiceFault
from app.domain.findings import ScriptSource, Verdict
from app.domain.rewrite import RenameName
from app.settings import Settings
from tests.investigation.cases import MemoryJournal, Result, case_of, no_advice, post
from tests.package_index import GADGET_POST, PYTHON, LocalIndex, publish_gadget
from workers.investigation import Investigator

NO_SPIN = "AttributeError: module 'gadget' has no attribute 'spin'"
WOBBLE = 'def wobble():\n    """Shake a little."""\n'


@pytest.fixture(scope="module")
def index():
    with LocalIndex() as index:
        publish_gadget(index)
        index.publish("gears", "1.0", "2023-01-01", "def mesh(): pass")
        index.publish("gears", "1.1", "2023-08-01", "def mesh(): pass")
        index.publish("gears", "2.0", "2024-01-01")
        index.publish("clock", "1.0", "2023-02-01", "from gears import mesh", requires=["gears"])
        index.publish(
            "toys",
            "1.0",
            "2023-01-01",
            WOBBLE + "class Top:\n    def __init__(self, speed=0): pass\n    def hum(self): pass",
        )
        index.publish(
            "toys", "2.0", "2024-01-01", "class Top:\n    def __init__(self): pass", {"toys/motion.py": WOBBLE}
        )
        index.publish(
            "frame", "1.0", "2023-02-01", "from ink import blot\nfrom gears import mesh", requires=["ink", "gears"]
        )
        index.publish("frame", "2.0", "2025-02-01", requires=["ink", "gears"])
        index.publish("ink", "1.0", "2023-01-01", "from dye import red\nblot = 1", requires=["dye"])
        index.publish("ink", "2.0", "2024-01-01", "blot = 1", requires=["dye>=2"])
        index.publish("ink", "2.1", "2024-02-01", requires=["dye>=2"])
        index.publish("dye", "1.0", "2023-01-01", "red = 1")
        index.publish("dye", "2.0", "2024-01-01")
        index.publish("crasher", "1.0", "2023-01-01", "def go(): pass")
        index.publish("crasher", "2.0", "2024-01-01", "import ctypes\ndef go(): ctypes.string_at(0)")
        index.publish("antique", "1.0", "2020-01-01", "import pkg_resources\ndef go(): raise ValueError('dusty')")
        index.publish("setuptools", "80.0", "2025-01-01", files={"pkg_resources/__init__.py": ""})
        index.publish("setuptools", "82.0", "2025-02-01")
        index.publish("labtools", "7.0", "2023-01-01", "raise SystemExit('a stranger')")
        yield index


@pytest.fixture
def investigate(index, cache_dir):
    def run(text, advise=no_advice, trusted=True, **overrides):
        fields = {"index_url": index.url, "cache_dir": cache_dir, "pythons": (PYTHON,), "torch_cpu_index_url": "off"}
        journal = MemoryJournal()
        investigator = Investigator(Settings(**{**fields, **overrides}), advise)
        return Result(investigator.investigate(case_of(text, trusted=trusted), journal), journal)

    return run


def test_removed_function_is_bisected_and_each_fix_is_tried(investigate):
    remedies = (
        Remedy("Read the manual"),
        Remedy("Call `twirl`", rewrites=(RenameName("gadget.spin", "gadget.twirl"),)),
        Remedy("Call `turn`", rewrites=(RenameName("gadget.spin", "gadget.turn"),)),
    )
    related = Match("other", "", "", 0.5, remedies=(Remedy("Guess"),))
    advice = Advice((Match("gadget-spin", "", "", 0.99, remedies=remedies),), (related,))
    result = investigate(GADGET_POST, lambda *_: advice)
    assert result.findings.verdict is Verdict.REPRODUCED
    assert result.boundaries == [("gadget", "1.1.1", "2.0.0", "broke")]
    fixes = result.findings.fixes
    assert [(fix.summary, fix.verified) for fix in fixes] == [
        ("Call `turn`", True),
        ("Go back to gadget 1.1.1", True),
        ("Read the manual", False),
    ]
    assert "+print(gadget.turn(3))" in fixes[0].diff
    assert result.journal.stored[fixes[1].verified_on.run].output.endswith("1080\n")
    assert "spin is deprecated; use turn" in result.notes


def test_dependency_that_the_script_never_imports_is_the_culprit(investigate):
    error = "ImportError: cannot import name 'mesh' from 'gears' (/srv/lib/site-packages/gears/__init__.py)"
    result = investigate(post("import clock", error, "clock==1.0"))
    assert (result.boundaries, result.verified) == ([("gears", "1.1", "2.0", "broke")], [("gears==1.1",)])


def test_package_that_merely_drags_the_culprit_along_is_not_blamed(investigate):
    error = "ImportError: cannot import name 'blot' from 'ink' (/srv/lib/site-packages/ink/__init__.py)"
    result = investigate(post("import frame", error, "frame==1.0"))
    assert result.boundaries == [("ink", "2.0", "2.1", "broke"), ("frame", "2.0", "1.0", "fixed")]
    assert result.verified[0] == ("frame>=2.0",)


def test_crash_is_bisected(investigate):
    result = investigate(post("import crasher\ncrasher.go()", "Segmentation fault (core dumped)", "crasher==2.0"))
    assert result.boundaries == [("crasher", "1.0", "2.0", "broke")]


def test_old_code_gets_a_setuptools_that_has_pkg_resources(investigate):
    result = investigate(post("import antique\nantique.go()", "ValueError: dusty", "antique==1.0"))
    assert result.findings.verdict is Verdict.REPRODUCED
    assert result.own_run.lock.packages["setuptools"] == "80.0"


@pytest.mark.parametrize(
    ("error", "version", "boundary"),
    [
        ("ImportError: cannot import name 'wobble' from 'toys'", "2.0", ("toys", "1.0", "2.0", "broke")),
        ("ModuleNotFoundError: No module named 'toys.motion'", "1.0", ("toys", "2.0", "1.0", "fixed")),
        ("AttributeError: 'Top' object has no attribute 'hum'", "2.0", ("toys", "1.0", "2.0", "broke")),
        (
            "TypeError: Top.__init__() got an unexpected keyword argument 'speed'",
            "2.0",
            ("toys", "1.0", "2.0", "broke"),
        ),
    ],
)
def test_error_line_alone_gets_a_probe_and_a_boundary(investigate, error, version, boundary):
    result = investigate(post(error=error, versions=f"toys=={version}"))
    assert (result.findings.verdict, result.findings.script_source) == (Verdict.REPRODUCED, ScriptSource.PROBE)
    assert result.boundaries == [boundary]
    assert {fix.verified_on.script_source for fix in result.findings.fixes} == {ScriptSource.PROBE}


def test_name_that_moved_gets_its_new_import_verified(investigate):
    result = investigate(post(error="ImportError: cannot import name 'wobble' from 'toys'", versions="toys==2.0"))
    assert "+from toys.motion import wobble" in result.findings.fixes[0].diff


def test_warning_that_comes_only_on_the_call_is_quoted_for_a_probe(investigate):
    assert "spin is deprecated" in investigate(post(error=NO_SPIN, versions="gadget==2.1.0")).notes


def test_name_that_no_release_has_is_a_likely_typo_and_is_never_shown_as_reproduced(investigate):
    result = investigate(post(error=NO_SPIN.replace("spin", "trun"), versions="gadget==2.1.0"))
    assert result.findings.verdict is Verdict.NEEDS_INFO
    assert "typo for `turn`" in result.findings.reason
    assert Verdict.REPRODUCED not in {findings.verdict for findings in result.journal.published}


@pytest.mark.parametrize(
    ("script", "error", "verdict", "named"),
    [
        ("rows = open('sales.csv').read()", "KeyError: 'net'", Verdict.NEEDS_INFO, "`sales.csv`"),
        (
            "open('a.csv')",
            "FileNotFoundError: [Errno 2] No such file or directory: 'a.csv'",
            Verdict.NEEDS_INFO,
            "a.csv",
        ),
        ("def f():\n    import mylab\nf()", "KeyError: 1", Verdict.NEEDS_INFO, "`mylab`"),
        ("from . import sibling\nsibling.go()", "KeyError: 1", Verdict.NEEDS_INFO, "sibling"),
        ("print(model.weights)", "KeyError: 1", Verdict.NEEDS_INFO, "`model`"),
        ("age = int(input())", "KeyError: 1", Verdict.NEEDS_INFO, "typed input"),
        ("import os\nos.environ['DB']", "TypeError: no", Verdict.NEEDS_INFO, "`DB`"),
        ("import socket\nsocket.create_connection(('localhost', 5432))", "KeyError: 1", Verdict.NEEDS_INFO, "network"),
        ("def f():\n    return {}[1]", "KeyError: 1", Verdict.NEEDS_INFO, "only defines"),
        ("import os\nprint 'hello'", "KeyError: 1", Verdict.NEEDS_INFO, "Python 2"),
        ("print({1: 2}[1])", "KeyError: 1", Verdict.NOT_REPRODUCED, "without error"),
        ("print([][1])", "KeyError: 1", Verdict.DIFFERENT_FAILURE, "IndexError"),
        (
            "import threading\nthreading.Thread(target=lambda: {}[1]).start()",
            "KeyError: 1",
            Verdict.REPRODUCED,
            "as reported",
        ),
        ("print(1 / 0)", "", Verdict.REPRODUCED, "ZeroDivisionError"),
        ("print(json.loads('{}')['k'])", "KeyError: 'k'", Verdict.REPRODUCED, "as reported"),
    ],
)
def test_verdict_names_its_cause(investigate, script, error, verdict, named):
    findings = investigate(post(script, error)).findings
    assert findings.verdict is verdict
    assert named in findings.reason


@pytest.mark.parametrize("versions", ["", "labtools==0.3"], ids=["unstated", "another version"])
def test_private_module_is_not_installed_for_sharing_a_strangers_name(investigate, index, versions):
    findings = investigate(post("import labtools\nlabtools.scan()", "KeyError: 1", versions)).findings
    assert findings.verdict is Verdict.NEEDS_INFO
    assert "`labtools`" in findings.reason
    assert not [path for path in index.requests if path.startswith("/files/labtools")]


@pytest.mark.parametrize(
    ("open_packages", "runs"), [((), False), (("gears",), True), (("*",), True), (("*", "-gears"), False)]
)
def test_anonymous_report_gets_only_open_packages(investigate, open_packages, runs):
    result = investigate(
        post("import gears\nprint(1)", "KeyError: 1", "gears==2.0"), trusted=False, open_packages=open_packages
    )
    assert bool(result.journal.stored) == runs
    assert runs or "open to anonymous reports" in result.findings.reason


def test_operator_maps_an_import_to_its_distribution(investigate):
    result = investigate(post("import gears\nprint(1)", "KeyError: 1"), import_overrides={"gears": "clock"})
    assert set(result.own_run.lock.packages) == {"clock", "gears"}


def test_memory_limit_is_inconclusive(investigate):
    findings = investigate(post("data = b'x' * 2**30", "KeyError: 1"), run_memory=2**27).findings
    assert findings.verdict is Verdict.INCONCLUSIVE
    assert "memory" in findings.reason


def test_index_outage_is_our_fault_and_its_address_is_not_told(investigate):
    with LocalIndex() as broken, pytest.raises(ServiceFault) as fault:  # noqa: PT012
        broken.status = 503
        investigate(GADGET_POST, index_url=broken.url)
    assert "127.0.0.1" not in str(fault.value)


def test_without_a_sandbox_nothing_runs(investigate, monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent")
    result = investigate(GADGET_POST, sandbox="docker")
    assert (result.findings.verdict, result.journal.stored) == (Verdict.NOT_ATTEMPTED, {})
    assert "sandbox does not work" in result.findings.reason


def test_long_script_is_minimised_and_its_export_fails_the_same_under_uv(investigate, index, tmp_path):
    noise = [f"def step{n}(x):\n    return x + {n}\ntotal = step{n}(total)\nprint(total)" for n in range(24)]
    needed = ["import gadget", "sizes = []", "sizes.append(3)", "times = sizes[0]", "print(gadget.spin(times))"]
    script = "\n".join(
        ["import json, os", "total = 0", *(f"{line}\n" + "\n".join(noise[n::5]) for n, line in enumerate(needed))]
    )
    assert script.count("\n") > 100
    findings = investigate(post(script, NO_SPIN, "gadget==2.1.0")).findings
    assert findings.minimal_script.splitlines() == needed

    (tmp_path / "reproducer.py").write_text(findings.reproducer)
    variables = {"PATH": os.environ["PATH"], "UV_DEFAULT_INDEX": index.url, "UV_CACHE_DIR": str(tmp_path / "uv")}
    command = [find_uv_bin(), "run", "--no-config", "--no-python-downloads", "-p", sys.executable, "reproducer.py"]
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert NO_SPIN in done.stderr
    assert findings.reproducer.startswith("# This is a reporter's code")
