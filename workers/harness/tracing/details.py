"""A closer look at the values that are still there when the script has failed."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import re
import sys
from typing import Any, Iterable

from .values import MAX_COLUMNS, brief, plain

_MAX_ELEMENTS = 5_000_000
_MAX_SAMPLED = 2000
_MAX_KEYS = 300
_MAX_ITEMS = 4
_TEXTS = (
    # With a zero in front, it is a code.
    ("numbers", re.compile(r"\s*[-+]?(?!0\d)(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\s*")),
    ("amounts", re.compile(r"\s*[-+]?[$€£]?\s?(?:[1-9]\d{0,2}(?:,\d{3})+|0|[1-9]\d*)(?:\.\d+)?\s?%?\s*")),
    ("dates", re.compile(r"\d{4}[-/]\d\d?(?:[-/]\d\d?)?(?:[ T]\d\d?:\d\d.*)?|\d\d?[-/.]\d\d?[-/.]\d{4}(?: \d.*)?")),
)
_DAY_FIRST = re.compile(r"(?:1[3-9]|[23]\d)[-/.]\d\d?[-/.]\d{4}")


def details(value: Any, kind: str) -> dict[str, Any]:
    with contextlib.suppress(Exception):
        return _BY_KIND[kind](value)
    return {}


def parameters(function: Any) -> list[str]:
    """The names of its positional parameters, where Python knows them."""
    kind = brief(function)["kind"]
    functions = [function.forward] if kind == "layer" else [function]
    if kind == "class":
        # torch's recurrent layers pass their arguments on, behind a mode of their own.
        functions += function.__mro__[1:-1]
    for each in functions:
        with contextlib.suppress(Exception):
            found = inspect.signature(each).parameters.values()
            names = [one.name for one in found if one.kind <= one.POSITIONAL_OR_KEYWORD]
            if names:
                return names[1:] if each is not function and names[0] == "mode" else names
    return []


def attribute_names(value: Any) -> list[str]:
    with contextlib.suppress(Exception):
        return [name for name in dir(value) if name.isidentifier() and not name.startswith("_")][: 3 * _MAX_KEYS]
    return []


def _tensor(tensor: Any) -> dict[str, Any]:
    if not 0 < tensor.numel() <= _MAX_ELEMENTS or tensor.is_complex():
        return {}
    return _numbers(tensor.detach().cpu().double().numpy())


def _array(array: Any) -> dict[str, Any]:
    if not 0 < array.size <= _MAX_ELEMENTS:
        return {}
    if array.dtype.kind in "biuf":
        return _numbers(array.astype(float))
    return _objects(array.ravel()[:_MAX_SAMPLED].tolist()) if array.dtype.kind in "OU" else {}


def _numbers(array: Any) -> dict[str, Any]:
    numpy = sys.modules["numpy"]
    finite = array[numpy.isfinite(array)]
    seen: dict[str, Any] = {"has_gaps": finite.size < array.size}
    if finite.size:
        is_whole = bool((finite == finite.round()).all())
        low, high = (int(each) if is_whole else float(each) for each in (finite.min(), finite.max()))
        seen.update(min=plain(low), max=plain(high), is_whole=is_whole)
        if is_whole:
            seen["distinct"] = len(numpy.unique(finite))
        if array.ndim > 1 and low >= 0:
            seen["rows_sum_to_one"] = bool(array.shape[-1] > 1 and numpy.allclose(array.sum(-1), 1, atol=1e-3))
    return seen


def _objects(items: list[Any]) -> dict[str, Any]:
    """What the elements are: `numbers` of an object type, or texts that spell `numbers`, `amounts` or `dates`."""
    present = [each for each in items if not _is_missing(each)]
    seen: dict[str, Any] = {"has_gaps": len(present) < len(items)}
    texts = [each for each in present if isinstance(each, str)]
    kinds = {brief(each)["kind"] for each in present}
    if texts and kinds <= {"text", "number"}:
        spelled = (name for name, form in _TEXTS if all(map(form.fullmatch, texts)))
        seen.update(holds=next((f"{name} as text" for name in spelled), "text"), distinct=len(set(texts)))
        seen["is_whole"] = all(each.strip().lstrip("-").isdigit() for each in texts)
        seen["day_first"] = any(map(_DAY_FIRST.match, texts))
    elif len(kinds) == 1:
        seen["holds"] = f"{kinds.pop()}s"
    return seen


def _is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType") or (type(value) is float and value != value)


def _series(series: Any) -> dict[str, Any]:
    seen = _array(series.to_numpy())
    if hasattr(series, "index"):
        seen["index"] = {**brief(series.index), "repeats": not series.index.is_unique}
    return seen


def _frame(frame: Any) -> dict[str, Any]:
    columns = [frame.iloc[:, number] for number in range(min(frame.shape[1], MAX_COLUMNS))]
    return {
        "columns": [{**brief(each), **_array(each.to_numpy())} for each in columns],
        "has_gaps": bool(frame.isna().any().any()),
        "index": {**brief(frame.index), **_array(frame.index.to_numpy()), "repeats": not frame.index.is_unique},
    }


def _groups(groups: Any) -> dict[str, Any]:
    return _frame(groups.obj) if groups.obj.ndim == 2 else _series(groups.obj)


def _sequence(items: Any) -> dict[str, Any]:
    sample = list(itertools.islice(items, _MAX_SAMPLED))
    briefs = [brief(each) for each in sample]
    seen = {**_objects(sample), "items": briefs[:_MAX_ITEMS]}
    if briefs and all(each["kind"] == "number" and each["value"] is not None for each in briefs):
        seen.update(min=plain(min(sample)), max=plain(max(sample)), is_whole=all(each % 1 == 0 for each in sample))
    seen["is_ragged"] = len({str(each.get("shape", each.get("length"))) for each in briefs}) > 1
    return seen


def _mapping(mapping: Any) -> dict[str, Any]:
    return {"entries": _entries(mapping.items())}


def _entries(pairs: Iterable[tuple[Any, Any]]) -> list[dict[str, Any]]:
    kept = ("kind", "shape", "length")
    return [
        {"label": plain(key), **{name: part for name, part in brief(value).items() if name in kept}}
        for key, value in itertools.islice(pairs, _MAX_KEYS)
    ]


def _layer(layer: Any) -> dict[str, Any]:
    weight = next(layer.parameters(), None)
    seen = {"settings": _settings(layer), "is_own": type(layer).__module__ == "__main__"}
    return seen if weight is None else {**seen, "dtype": brief(weight).get("dtype")}


def state_of(layer: Any) -> dict[str, Any]:
    with contextlib.suppress(Exception):
        return {"entries": _entries(layer.state_dict().items())}
    return {}


def _settings(owner: Any) -> dict[str, Any]:
    settings = {}
    for name, value in itertools.islice(vars(owner).items(), _MAX_KEYS):
        single = value[0] if type(value) is tuple and len(value) == 1 else value
        if not name.startswith("_") and plain(single) is not None:
            settings[name] = plain(single)
    return settings


def _estimator(estimator: Any) -> dict[str, Any]:
    names = getattr(estimator, "feature_names_in_", ())
    steps = getattr(estimator, "steps", None) or getattr(getattr(estimator, "estimator", None), "steps", ())
    return {
        "settings": _settings(estimator),
        "columns": [{"label": plain(name)} for name in names[:MAX_COLUMNS]],
        "entries": [{"label": name, "settings": dict.fromkeys(step.get_params(False), 0)} for name, step in steps],
    }


def _data(data: Any) -> dict[str, Any]:
    return {"settings": _settings(data), "length": len(getattr(data, "dataset", data))}


_BY_KIND = {
    "tensor": _tensor,
    "array": _array,
    "series": _series,
    "index": _series,
    "frame": _frame,
    "groups": _groups,
    "list": _sequence,
    "tuple": _sequence,
    "dict": _mapping,
    "layer": _layer,
    "estimator": _estimator,
    "data": _data,
}
