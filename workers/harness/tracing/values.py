"""Describes values as plain data, without importing the libraries that they belong to."""

from __future__ import annotations

import builtins
import functools
import math
import numbers
import types
from typing import Any, Hashable, cast

MAX_COLUMNS = 80
MAX_TEXT = 200

_KINDS = {
    "torch.Tensor": "tensor",
    "torch.Module": "layer",
    "torch.Dataset": "data",
    "torch.DataLoader": "data",
    "numpy.ndarray": "array",
    "pandas.DataFrame": "frame",
    "pandas.Series": "series",
    "pandas.Index": "index",
    "pandas.GroupBy": "groups",
    "scipy.spmatrix": "sparse",
    "scipy.sparray": "sparse",
    "sklearn.BaseEstimator": "estimator",
    "builtins.str": "text",
    "builtins.list": "list",
    "builtins.tuple": "tuple",
    "builtins.dict": "dict",
    "builtins.NoneType": "none",
    "builtins.module": "module",
    "builtins.type": "class",
}
_FUNCTIONS = (types.FunctionType, types.BuiltinFunctionType, types.MethodType)


def brief(value: Any) -> dict[str, Any]:
    """What is quick to see. It runs none of the script's code."""
    kind = _kind_of(cast(Hashable, type(value)))
    seen: dict[str, Any] = {"kind": kind, "type": type(value).__name__}
    try:
        seen.update(_by_kind(value.obj if kind == "groups" else value, kind))
    except Exception:
        seen["kind"] = "other"
    return seen


def to_hold(value: Any, kind: str) -> Any:
    """What is kept of it for a closer look. Keeping an open file, or a method of one, would keep it from closing."""
    if isinstance(value, types.MethodType):
        return functools.partial(value.__func__, None)
    return None if kind == "other" or isinstance(value, types.BuiltinFunctionType) else value


def dtype_name(dtype: Any) -> str:
    """`float32` in every library, and `str` for NumPy's texts of any width."""
    if getattr(dtype, "kind", None) in ("U", "S"):
        return "str"
    return str(getattr(dtype, "name", dtype)).replace("torch.", "")


def plain(value: Any) -> bool | int | float | str | None:
    """A number or a label as JSON can hold it."""
    if isinstance(value, (bool, str)):
        return value[:MAX_TEXT] if isinstance(value, str) else value
    if isinstance(value, numbers.Integral):
        return int(value) if abs(int(value)) < 2**63 else None
    return float(value) if isinstance(value, numbers.Real) and math.isfinite(value) else None


@functools.lru_cache(maxsize=None)
def _kind_of(kind: Any) -> str:
    for base in kind.__mro__:
        found = _KINDS.get(f"{str(base.__module__).partition('.')[0]}.{base.__name__}")
        if found:
            return found
    if issubclass(kind, _FUNCTIONS):
        return "function"
    return "number" if issubclass(kind, numbers.Real) and kind.__module__ in ("builtins", "numpy") else "other"


def _by_kind(value: Any, kind: str) -> dict[str, Any]:
    if kind in ("number", "text"):
        return {"value": plain(value)}
    if kind in ("list", "tuple", "dict"):
        # A subclass's own `__len__` is the script's code.
        return {"length": getattr(builtins, kind).__len__(value)}
    if kind not in ("tensor", "array", "frame", "series", "index", "groups", "sparse"):
        return {}
    seen: dict[str, Any] = {"shape": [int(size) for size in value.shape]}
    if kind in ("frame", "groups") and value.ndim == 2:
        columns = zip(value.columns[:MAX_COLUMNS], value.dtypes)
        return {**seen, "columns": [{"label": plain(label), "dtype": dtype_name(dtype)} for label, dtype in columns]}
    seen["dtype"] = dtype_name(value.dtype)
    if kind == "tensor" and value.requires_grad:
        seen.update(requires_grad=True, is_leaf=value.is_leaf)
    elif kind in ("series", "groups", "index"):
        seen["label"] = plain(value.name)
    return seen
