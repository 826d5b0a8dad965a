"""Applies a fix's diff to the text that it was made for."""

from __future__ import annotations

import io
import re
import tokenize
from pathlib import Path

from reprobot_client.sources import read_source

_HUNK = re.compile(r"^@@ -(\d+).*\n((?:[ +\\-].*\n|\n)*)", re.MULTILINE)


def patched(source: str, diff: str) -> str | None:
    """None unless the source has all the lines of each hunk. Of several such places, the stated one must be one."""
    lines, hunks = source.split("\n"), list(_HUNK.finditer(diff.rstrip("\n") + "\n"))
    for hunk in reversed(hunks):
        marked = [(line[:1] or " ", line[1:]) for line in hunk[2].split("\n")[:-1] if not line.startswith("\\")]
        old, bare = [text.rstrip() for mark, text in marked if mark != "+"], [line.rstrip() for line in lines]
        places = [start for start in range(len(lines)) if bare[start : start + len(old)] == old]
        start = places[0] if len(places) == 1 else int(hunk[1]) - 1
        if start not in places:
            return None
        own = iter(lines[start : start + len(old)])
        merged = [(mark, text if mark == "+" else next(own)) for mark, text in marked]
        lines[start : start + len(old)] = [text for mark, text in merged if mark != "-"]
    return "\n".join(lines) if hunks else None


def patch_file(path: Path, sent: str, source: str) -> bool:
    """Write `source`, with the file's encoding and line ends, unless the file has changed since it was `sent`."""
    if read_source(path) != sent:
        return False
    data = path.read_bytes()
    encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    path.write_bytes(source.replace("\n", "\r\n" if b"\r\n" in data else "\n").encode(encoding))
    return True
