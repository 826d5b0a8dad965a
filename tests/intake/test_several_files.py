import io
import stat
import zipfile

import pytest

from app import intake
from app.domain.errors import RefusedInput

MAIN = b"from shapes import area\nprint(area(open('sides.csv').read()))\n"
PROJECT = {"main.py": MAIN, "shapes.py": b"def area(text):\n    return 1 / 0\n", "sides.csv": b"a,b\n1,2\n"}


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, data in files.items():
            packed.writestr(name, data)
    return [("project.zip", archive.getvalue())]


def reading_of(uploads):
    parts = intake.parts_of(uploads)
    return intake.read_parts(text=parts.text, files=parts.files)


def link():
    entry = zipfile.ZipInfo("shapes.py")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    "uploads",
    [
        list(PROJECT.items()),
        list(reversed(PROJECT.items())),
        list(zip(("main (2).py", "shapes - Copy.py", "sides (1).csv"), PROJECT.values(), strict=True)),
        zipped(PROJECT),
        zipped({f"project/{name}": data for name, data in PROJECT.items()} | {"__MACOSX/._main.py": b"\0\5"}),
    ],
)
def test_the_script_is_the_file_that_no_other_imports(uploads):
    reading = reading_of(uploads)
    assert reading.scripts[0].code == MAIN.decode()
    assert {"shapes.py", "sides.csv"} <= {name for name, _ in intake.parts_of(uploads).files}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"../main.py": MAIN}, "folder"),
        ({"/etc/main.py": MAIN}, "folder"),
        ({"a\\..\\..\\main.py": MAIN}, "folder"),
        ({link(): b"/etc/passwd"}, "link"),
        ({f"{number}.py": MAIN for number in range(101)}, "100"),
        ({"zeros.csv": bytes(26 << 20)}, "25 MB"),
    ],
)
def test_a_zip_is_refused_with_its_name_and_the_cause(files, cause):
    with pytest.raises(RefusedInput, match=rf"project\.zip: .*{cause}"):
        intake.parts_of(zipped(files))


def test_a_zip_that_was_cut_short_is_refused():
    [(name, data)] = zipped(PROJECT)
    with pytest.raises(RefusedInput, match="zip"):
        intake.parts_of([(name, data[:-30])])


def test_the_script_that_runs_a_tool_does_not_take_the_place_of_its_file():
    reading = intake.read("This is jobs.py:\n\n```\nimport os\n```\n\n```\n$ isort jobs.py\nNameError: no colours\n```")
    assert reading.files == (("jobs.py", "import os\n"),)
    assert (reading.scripts[0].tool, reading.scripts[0].name) == ("isort", None)


def test_a_script_posted_again_with_its_modules_code_in_it_is_a_script():
    uses, defines = "rows = load()\nmean = sum(rows) / len(rows)\n", "def load():\n    return []\n"
    post = "```python\nfrom loading import load\n" + uses + "```\n\nZeroDivisionError: division by zero\n\n"
    again = intake.read(f"{post}Here is all of it:\n\n```python\n{defines}{uses}```")
    assert (again.scripts[0].code, again.files) == (defines + uses, ())
    assert intake.read(f"{post}Here is the rest:\n\n```python\n{defines}```").files == (("loading.py", defines),)
