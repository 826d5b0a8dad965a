"""Notes what a program's process knows of its failure.

A copy of this file is the program's `sitecustomize`, so that Python itself starts the program. It imports only what
is built in or loaded by then, because the program may have a module of any other name.
"""

import atexit
import faulthandler
import io
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

NOTES_FILE, CRASH_FILE, WITH_VALUES_FILE = "notes", "crash", "with-values"

_ARRAY_LIBRARIES = {"numpy", "torch", "pandas", "scipy", "xarray", "jax", "jaxlib", "tensorflow", "cupy", "polars"}
_MAX_VALUE_LENGTH = 200


def is_own(path: str) -> bool:
    """Whether a file is neither installed nor part of Python."""
    is_installed = "site-packages" in path or "dist-packages" in path
    return not (is_installed or path.startswith(("<frozen", os.path.dirname(os.__file__) + os.sep)))


def seen_in(error: BaseException, with_values: bool) -> "dict[str, Any]":
    """The files of the error's own frames, and what the last of those frames could see."""
    entry, own = error.__traceback__, []
    while entry:
        own += [entry] if is_own(entry.tb_frame.f_code.co_filename) else []
        entry = entry.tb_next
    files = [each.tb_frame.f_code.co_filename for each in own]
    files += [error.filename] if isinstance(error, SyntaxError) and error.filename and is_own(error.filename) else []
    if not own:
        return {"files": files}
    described = ((code, _described(value, with_values)) for code, value in _reachable(own[-1].tb_frame))
    place = own[-1].tb_frame.f_code.co_filename, own[-1].tb_lineno
    return {"files": files, "place": place, "values": {code: words for code, words in described if words}}


def _reachable(frame: "FrameType") -> "Iterator[tuple[str, object]]":
    """The variables that the frame's code names, with the attributes and items that it may name. No property runs."""
    code, variables = frame.f_code, {**frame.f_globals, **frame.f_locals}
    keys = [each for each in code.co_consts if isinstance(each, str)]
    for name in (
        each for each in (*code.co_varnames, *code.co_freevars, *code.co_cellvars, *code.co_names) if each in variables
    ):
        value = variables[name]
        yield name, value
        if issubclass(type(value), dict):
            yield from ((f"{name}[{key!r}]", dict.get(value, key)) for key in keys if dict.__contains__(value, key))
        elif not issubclass(type(value), (type, type(sys))):
            attributes = _attributes(value)
            yield from ((f"{name}.{each}", attributes[each]) for each in code.co_names if each in attributes)


def _attributes(value: object) -> "dict[str, object]":
    try:
        own = object.__getattribute__(value, "__dict__")
        # A torch module keeps its tensors apart.
        return {**own, **own.get("_parameters", {}), **own.get("_buffers", {})}
    except (AttributeError, TypeError):
        return {}


def _described(value: "Any", with_values: bool) -> str:
    try:
        facts = _outline(value)
        if with_values and not callable(value) and not isinstance(value, type(sys)):
            facts.append(f"value {' '.join(repr(value).split())[:_MAX_VALUE_LENGTH]}")
    except Exception:
        return ""
    return ", ".join(facts)


def _outline(value: "Any") -> "list[str]":
    libraries = {kind.__module__.partition(".")[0] for kind in type(value).__mro__} & _ARRAY_LIBRARIES
    if not libraries or not hasattr(value, "shape"):
        return []
    dtypes = [value.dtype] if hasattr(type(value), "dtype") else getattr(value, "dtypes", ())
    facts = [f"shape {tuple(value.shape)}"]
    facts += [f"dtype {' and '.join(sorted(set(map(str, dtypes))))}"] if len(dtypes) else []
    return facts + ([f"device {value.device}"] if "torch" in libraries else [])


def loaded_modules() -> "dict[str, str]":
    """Each module's file, or an empty string."""
    return {name: str(_attributes(module).get("__file__") or "") for name, module in sys.modules.copy().items()}


def _printed(error: BaseException) -> str:
    stderr, sys.stderr = sys.stderr, io.StringIO()
    try:
        sys.__excepthook__(type(error), error, error.__traceback__)
        return sys.stderr.getvalue()
    finally:
        sys.stderr = stderr


def _watch(folder: str) -> None:
    process, at_start = os.getpid(), set(sys.modules)
    notes: dict[str, Any] = {
        "python": ".".join(map(str, sys.version_info[:3])),
        "path": sys.path[:],
        "first_path": sys.path[:],
    }

    def write() -> None:
        with open(os.path.join(folder, NOTES_FILE), "w", encoding="ascii") as file:
            file.write(ascii(notes))

    def at_exit() -> None:
        if os.getpid() != process:
            return
        notes["modules"] = {name: path for name, path in loaded_modules().items() if name not in at_start}
        notes["path"] = [os.path.abspath(each) for each in sys.path if isinstance(each, str)]
        notes["own"] = [path for path in notes["modules"].values() if is_own(path)]
        # Python leaves an uncaught exception here, whatever hook the program has set. So do test runners, for others.
        error = getattr(sys, "last_value", None)
        if error is not None and not (error.__traceback__ and error.__traceback__.tb_frame.f_back):
            notes.update(seen_in(error, os.path.exists(os.path.join(folder, WITH_VALUES_FILE))))
            notes["traceback"] = _printed(error)
        write()

    write()
    faulthandler.enable(os.open(os.path.join(folder, CRASH_FILE), os.O_WRONLY | os.O_CREAT), all_threads=False)
    atexit.register(at_exit)


def _step_aside(folder: str) -> None:
    """Leave the path and the environment as they would have been, and load the machine's own `sitecustomize`."""
    sys.path[:] = [each for each in sys.path if each != folder]
    _, was_set, os.environ["PYTHONPATH"] = os.environ["PYTHONPATH"].partition(os.pathsep)
    if not was_set:
        del os.environ["PYTHONPATH"]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)
        _watch(folder)


if __name__ == "sitecustomize":
    _step_aside(os.path.dirname(__file__))
