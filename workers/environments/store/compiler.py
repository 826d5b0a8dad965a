"""Has the clean interpreter turn sources into bytecode. It opens none of a package's files, and runs none."""

import logging
import marshal
import struct
import subprocess
from collections.abc import Mapping

from workers.environments.interpreters import Interpreter
from workers.environments.threads import CORES, each
from workers.environments.uv import tether

_log = logging.getLogger(__name__)

_SECONDS = 300
_BYTES_WORTH_A_PROCESS = 100_000
_LENGTH = struct.Struct("<I")
# Each answer is a length and then an unchecked `.pyc`, which is empty for a source that does not compile.
_PROGRAM = """
import marshal, sys
from _frozen_importlib_external import MAGIC_NUMBER
for path, source in marshal.loads(sys.stdin.buffer.read()):
    try:
        data = MAGIC_NUMBER + b"\\1" + bytes(11) + marshal.dumps(compile(source, path, "exec", dont_inherit=True))
    except Exception:
        data = b""
    sys.stdout.buffer.write(len(data).to_bytes(4, "little") + data)
"""


def compile_sources(sources: Mapping[str, bytes], interpreter: Interpreter) -> dict[str, bytes]:
    """The bytecode of those that compile. Each key is the path at which a run finds the source."""
    ordered = sorted(sources.items(), key=lambda item: len(item[1]))
    count = min(CORES, len(ordered), 1 + sum(map(len, sources.values())) // _BYTES_WORTH_A_PROCESS)
    parts = each(lambda start: _compile(ordered[start::count], interpreter), range(count), count)
    return {path: data for part in parts for path, data in part.items()}


def _compile(sources: list[tuple[str, bytes]], interpreter: Interpreter) -> dict[str, bytes]:
    command = [*tether(), str(interpreter.executable), "-I", "-S", "-B", "-c", _PROGRAM]
    try:
        done = subprocess.run(command, input=marshal.dumps(sources, 2), env={}, capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        _log.warning("Python %s took too long to compile, so runs compile for themselves", interpreter.python)
        return {}
    if done.returncode:
        _log.warning("Python %s ended with status %d while compiling", interpreter.python, done.returncode)
        return {}
    compiled, end = {}, 0
    for path, _ in sources:
        start = end + _LENGTH.size
        end = start + _LENGTH.unpack_from(done.stdout, end)[0]
        if end > start:
            compiled[path] = done.stdout[start:end]
    return compiled
