import csv
import io

import pytest

from app.backlog import tables
from app.backlog.rows import Row
from tests.bots.desk import UNKNOWN_POST
from tests.bots.stand_in import Answer
from tests.cli.commands import reprobot
from tests.package_index import PYTHON, LocalIndex
from tests.reports.samples import QUESTION

FORMULA = '=HYPERLINK("https://example.org", "<script>@everyone</script> | #1")'


def post(call, message):
    script = f"```python\nimport gadget\ngadget.{call}()\n```"
    return f"Python {PYTHON}, gadget==1.0:\n\n{script}\n\n```\nValueError: {message}\n```"


@pytest.fixture
def backlog(site, settings_variables, tmp_path):
    with LocalIndex() as index:
        jammed = "def wind(): raise ValueError('the spring is jammed')\n"
        index.publish("gadget", "1.0", "2023-01-01", f"{jammed}def spin(): raise ValueError('the wheel is loose')")
        index.publish("gadget", "1.1", "2023-02-01", f"{jammed}def spin(): pass")
        variables = settings_variables | site.variables | {"REPROBOT_INDEX_URL": index.url, "REPROBOT_PYTHONS": PYTHON}
        variables |= {"REPROBOT_RETRY_SECONDS": "0.01", "REPROBOT_OPEN_PACKAGES": "-*"}
        forum = ["github", "Acme/Gadget"] if hasattr(site, "kind") else ["discourse"]
        yield lambda: reprobot("backlog", *forum, "--project", "gadget", "--out", tmp_path / "out", variables=variables)


@pytest.mark.parametrize("site", ["issue", pytest.param("discourse", marks=pytest.mark.heavy)], indirect=True)
def test_open_threads_become_a_table_after_an_outage_and_nothing_is_posted(site, backlog, tmp_path):
    fixed = site.open(post("spin", "the wheel is loose"), title=FORMULA)
    first, second = (site.open(post("wind", "the spring is jammed")) for _ in range(2))
    lacking, question = site.open(UNKNOWN_POST), site.open(QUESTION)
    site.solve(site.open(UNKNOWN_POST), "Oil it.")

    def reads(thread):
        return lambda request: request.path.endswith((f"/issues/{thread}", f"/t/{thread}.json"))

    site.fail(reads(second), Answer(503), times=4)
    stopped = backlog()
    assert stopped.returncode == 1
    assert "2 of 5" in stopped.stderr
    assert "Open threads: 2." in (tmp_path / "out/backlog.md").read_text()

    site.requests.clear()
    assert backlog().returncode == 0
    assert not any(map(reads(fixed), site.requests))
    assert site.writes() == []
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["backlog.csv", "backlog.html", "backlog.md"]
    with (tmp_path / "out/backlog.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [
        (row["Issue"], row["Action"], row["Fixed in"], row["Still fails on"], row["Duplicates"]) for row in rows
    ] == [
        (f"#{fixed}", "Close as fixed", "gadget 1.1", "", ""),
        (f"#{first}", "Confirmed", "", "gadget 1.1", f"#{second}"),
        (f"#{second}", "Duplicate", "", "gadget 1.1", f"#{first}"),
        (f"#{lacking}", "Ask the reporter", "", "", ""),
        (f"#{question}", "", "", "", ""),
    ]
    assert rows[0]["Title"] == f"'{FORMULA}"
    assert "script" in rows[3]["Details"]


@pytest.mark.parametrize("title", [FORMULA, "+1", "-1", "@A1", "\t=1", "\r\n=1", "＝1"])
def test_a_title_stays_text_in_each_form_of_the_table(title):
    rows = [Row("#1", title, "javascript:alert(1)", "Reproduced", title)]
    _, cells = csv.reader(io.StringIO(tables.as_csv(rows), newline=""))
    assert cells[1] == cells[7] == f"'{title.strip()}"
    assert "<script>" not in tables.as_page(rows)
    assert "javascript:" not in tables.as_page(rows)
    line = tables.as_markdown(rows).splitlines()[-1]
    assert line.count("|") == 10
    assert f"| `{title.strip().replace('|', '¦')}` |" in line
