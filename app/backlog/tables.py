"""The table as CSV, as Markdown and as a page that needs no other file."""

import csv
import io
from collections import Counter
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from app.backlog.rows import COLUMNS, Row
from app.replies.quoting import code, link, one_line, printable, prose, split_spans, table_cell

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def summary(rows: Sequence[Row]) -> str:
    counts = Counter(row.action_label or "No suggestion" for row in rows)
    return " ".join([f"Open threads: {len(rows)}.", *(f"{label}: {count}." for label, count in counts.items())])


def as_csv(rows: Sequence[Row]) -> str:
    """It starts with the mark by which Excel knows UTF-8. A cell that it would compute gets an apostrophe."""
    text = io.StringIO()
    lines = ([one_line(cell, 2000) for cell in row.cells] for row in rows)
    cells = ([f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell for cell in line] for line in lines)
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([COLUMNS, *cells])
    return f"\ufeff{text.getvalue()}"


def as_markdown(rows: Sequence[Row]) -> str:
    lines = [COLUMNS, ["---"] * len(COLUMNS)]
    for row in rows:
        number, title, *middle, url = row.cells
        lines.append([code(number), code(title), *map(prose, middle), link(url)])
    return f"{summary(rows)}\n\n" + "".join(f"| {' | '.join(map(table_cell, line))} |\n" for line in lines)


def as_page(rows: Sequence[Row]) -> str:
    templates = Environment(loader=PackageLoader("app.backlog"), autoescape=True, undefined=StrictUndefined)
    templates.filters.update(printable=printable, spans=split_spans)
    return templates.get_template("backlog.html").render(rows=rows, summary=summary(rows))
