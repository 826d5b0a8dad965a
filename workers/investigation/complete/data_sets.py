"""Stands in random data for well-known data sets, which a run cannot download. Pure."""

import ast
import re
import tomllib
from dataclasses import replace
from functools import cache

from pydantic import BaseModel

from app.replies import departures
from app.source.edits import edited, with_node_replaced, with_opening
from app.source.modules import code_of
from app.source.parsing import parse
from workers.investigation.complete.data_files import data_file
from workers.investigation.complete.draft import Draft

_OF_TORCHVISION = re.compile(r"\b((?:Fashion|K)?MNIST|CIFAR100?)\(")
_OPENING = "import numpy, pandas\n_random = numpy.random.RandomState(0)"
_AS_BUNCH = """\
def _as_data_set(frame, return_X_y=False, as_frame=False, **_):
    import sklearn.utils
    data, target = frame.iloc[:, :-1], frame.iloc[:, -1]
    names = dict(feature_names=list(data), target_names=[target.name], frame=frame if as_frame else None)
    data, target = (data, target) if as_frame else (data.values, target.values)
    return (data, target) if return_X_y else sklearn.utils.Bunch(data=data, target=target, **names)"""


class _Table(BaseModel, extra="forbid"):
    rows: int
    columns: dict[str, list[bool] | list[int] | list[float] | list[str]]
    categorical: list[str] = []

    def code(self) -> str:
        return f"pandas.DataFrame({{{', '.join(f'{name!r}: {self._column(name)}' for name in self.columns)}}})"

    def _column(self, name: str) -> str:
        match values := self.columns[name]:
            case [bool() | str(), *_]:
                chosen = f"_random.choice({values!r}, {self.rows}).tolist()"
                return f"pandas.Categorical({chosen}, {values!r})" if name in self.categorical else chosen
            case [int(low), int(high)]:
                return f"_random.randint({low}, {high + 1}, {self.rows})"
        return f"_random.uniform({values[0]}, {values[1]}, {self.rows}).round(2)"


class _Images(BaseModel, extra="forbid"):
    shape: list[int]
    classes: int
    label_shape: list[int]

    def code(self) -> str:
        def part(count: int) -> str:
            pairs = ((256, self.shape), (self.classes, self.label_shape))
            return ", ".join(f"_random.randint({top}, size={[count, *sizes]}, dtype='uint8')" for top, sizes in pairs)

        return f"(({part(256)}), ({part(64)}))"


class _DataSets(BaseModel, extra="forbid"):
    tables: dict[str, _Table]
    images: dict[str, _Images]


def with_stand_ins(draft: Draft) -> Draft:
    code = code_of(draft.program)
    names = sorted(name for name in set(_OF_TORCHVISION.findall(code)) if f"class {name}(" not in code)
    if names and "torchvision" in code:
        opened = with_opening(draft.program, data_file("synthetic_datasets.txt"))
        draft = draft.changed(departures.data_stood_in(names), opened)
    program = draft.program
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)] if (tree := parse(program.script)) else []
    found = {node: each for node in calls if (each := _stand_in(node, program.script))}
    if not found:
        return draft
    script, names = program.script, sorted({name for name, _ in found.values()})
    for node in sorted(found, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        script = with_node_replaced(script, node, found[node][1])
    opening = _OPENING if any("pandas" in code for _, code in found.values()) else _OPENING.replace(", pandas", "")
    opened = with_opening(edited(program, script), f"{opening}\n{_AS_BUNCH}" if "_as_data_set" in script else opening)
    return replace(draft.changed(departures.data_stood_in(names), opened), files_made=(*draft.files_made, *names))


def _stand_in(call: ast.Call, script: str) -> tuple[str, str] | None:
    known, function = _data_sets(), ast.unparse(call.func).split(".")
    first = call.args[0].value if call.args and isinstance(call.args[0], ast.Constant) else None
    if function[-1] == "load_dataset" and re.search(r"seaborn|\bsns\.", script) and first in known.tables:
        return str(first), known.tables[str(first)].code()
    if (name := function[-1].removeprefix("fetch_")) != function[-1] and name in known.tables:
        return name, f"_as_data_set({', '.join([known.tables[name].code(), *map(ast.unparse, call.keywords)])})"
    if function[-1] == "load_data" and len(function) > 1 and function[-2] in known.images:
        return function[-2], known.images[function[-2]].code()
    return None


@cache
def _data_sets() -> _DataSets:
    return _DataSets.model_validate(tomllib.loads(data_file("data_sets.toml")))
