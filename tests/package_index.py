"""A package index on loopback that serves tiny wheels, with upload times."""

import base64
import hashlib
import io
import json
import math
import re
import sys
import threading
import zipfile
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from textwrap import dedent

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
GADGET_POST = f"""\
This fails on Python {PYTHON} with gadget==2.1.0:

```python
import gadget

print(gadget.spin(3))
```

```
AttributeError: module 'gadget' has no attribute 'spin'
```
"""
MAINTENANCE_PAGE = b'<html><body><h1>Back soon</h1><a href="/status">Status</a></body></html>'
# `truncates` sends half as if that were all, and `breaks off` sends half of what it announced.
FAULTS = ("breaks off", "truncates", "garbles", "is in maintenance", "is silent", "stalls", "trickles")


def build_wheel(name, version, files, requires=(), tag="py3-none-any", requires_python=None, links=None):
    """Returns the wheel's file name and bytes, the same on every call."""
    stem = f"{name.replace('-', '_')}-{version}"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Requires-Dist: {requirement}" for requirement in requires]
    metadata += [f"Requires-Python: {requires_python}"] if requires_python else []
    metadata += [f"Project-URL: {label}, {url}" for label, url in (links or {}).items()]
    content = {path: dedent(text) for path, text in files.items()}
    content[f"{stem}.dist-info/METADATA"] = "\n".join(metadata) + "\n"
    content[f"{stem}.dist-info/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: tests\nRoot-Is-Purelib: true\nTag: {tag}\n"
    record = "".join(f"{path},sha256={_digest(text)},{len(text.encode())}\n" for path, text in content.items())
    content[f"{stem}.dist-info/RECORD"] = f"{record}{stem}.dist-info/RECORD,,\n"
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as wheel:
        for path, text in content.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, text)
    return f"{stem}-{tag}.whl", archive.getvalue()


def _digest(text):
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).rstrip(b"=").decode()


class LocalIndex:
    """`requests` lists the paths that were asked for. With `html`, pages have no JSON form, sizes or upload times."""

    def __init__(self, html=False):
        self.html = html
        self.status = None
        self.ranges = False
        self.bytes_sent = 0
        self.requests = []
        self._faults = []
        self._mended = threading.Event()
        self._pages = defaultdict(list)
        self._files = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}/simple"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.mend()
        self._server.shutdown()
        self._server.server_close()

    def fail(self, part, fault, times=math.inf):
        """Answer the next requests whose path holds `part` with a status, or with one of `FAULTS`."""
        self._faults.append([part, fault, times])

    def mend(self):
        """End every fault, and hang up on the requests that are stalled."""
        self._faults = []
        self._mended.set()
        self._mended = threading.Event()

    def _fault(self, path):
        for entry in self._faults:
            if entry[0] in path and entry[2] > 0:
                entry[2] -= 1
                return entry[1]
        return self.status

    def publish(self, name, version, day, source="", files=None, yanked=False, **wheel):
        """`source` is the package's `__init__.py`."""
        files = {f"{name.replace('-', '_')}/__init__.py": source, **(files or {})}
        self.publish_file(name, *build_wheel(name, version, files, **wheel), day, yanked, wheel.get("requires_python"))

    def publish_file(self, name, filename, data, day, yanked=False, requires_python=None):
        self._files[filename] = data
        self._pages[name].append(
            {
                "filename": filename,
                "url": f"../../files/{filename.replace('+', '%2B')}",
                "hashes": {"sha256": hashlib.sha256(data).hexdigest()},
                "size": len(data),
                "upload-time": f"{day}T12:00:00Z",
                "yanked": yanked,
                "requires-python": requires_python,
            }
        )

    def _answer(self, path):
        kind, _, name = path.strip("/").replace("%2B", "+").partition("/")
        if kind == "files" and name in self._files:
            return "application/octet-stream", self._files[name]
        if kind == "files" or name not in self._pages:
            return None
        files = self._pages[name]
        if self.html:
            links = (f'<a href="{f["url"]}#sha256={f["hashes"]["sha256"]}">{f["filename"]}</a>' for f in files)
            return "text/html", "\n".join(links).encode()
        page = {"meta": {"api-version": "1.1"}, "name": name, "files": files}
        return "application/vnd.pypi.simple.v1+json", json.dumps(page).encode()

    def _respond(self, request):
        mended, fault = self._mended, self._fault(request.path)
        self.requests.append(request.path)
        if fault == "is silent":
            mended.wait()
            return
        answer = None if isinstance(fault, int) else self._answer(request.path)
        kind, body = answer or ("text/plain", b"")
        if fault == "is in maintenance":
            answer = kind, body = "text/html", MAINTENANCE_PAGE
        elif fault == "truncates":
            body = body[: len(body) // 2]
        elif fault == "garbles":
            body = body[:60] + bytes(8) + body[68:]
        span = answer and self.ranges and re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("Range", ""))
        if span:
            body = body[int(span[1]) : int(span[2]) + 1]
        self.bytes_sent += len(body) * (request.command == "GET")
        request.send_response(fault if isinstance(fault, int) else 206 if span else 200 if answer else 404)
        request.send_header("Content-Type", kind)
        request.send_header("Content-Length", str(len(body)))
        request.send_header("Cache-Control", "max-age=600" if fault == "is in maintenance" else "no-store")
        request.end_headers()
        if request.command == "HEAD":
            return
        if fault == "trickles":
            for position in range(len(body)):
                request.wfile.write(body[position : position + 1])
                if mended.wait(0.2):
                    return
            return
        request.wfile.write(body[: len(body) // 2] if fault in ("breaks off", "stalls") else body)
        if fault == "stalls":
            mended.wait()

    def _handler(self):
        index = self

        class Handler(BaseHTTPRequestHandler):
            def do_HEAD(self):
                with suppress(ConnectionError):
                    index._respond(self)

            do_GET = do_HEAD

            def log_message(self, *_):
                pass

        return Handler


def publish_gadget(index):
    """`gadget.spin` is deprecated in 1.1.0 and gone from 2.0.0."""
    turn = "def turn(times):\n    return times * 360\n"
    deprecated = (
        "def spin(times):\n    import warnings\n"
        "    warnings.warn('spin is deprecated; use turn', DeprecationWarning, stacklevel=2)\n    return turn(times)\n"
    )
    index.publish("gadget", "1.0.0", "2023-01-10", turn + "spin = turn\n")
    index.publish("gadget", "1.1.0", "2023-04-10", turn + deprecated)
    index.publish("gadget", "1.1.1", "2023-05-10", turn + deprecated)
    index.publish("gadget", "2.0.0", "2023-09-10", turn)
    index.publish("gadget", "2.0.1", "2023-10-10", turn)
    index.publish("gadget", "2.1.0", "2024-01-10", turn)
    index.publish("gadget", "2.2.0", "2024-06-10", turn)


def assert_solved(report):
    """`report` is the JSON of the answer to `GADGET_POST`."""
    assert (report["status"], report["error"]) == ("done", None)
    assert report["reproduction"]["verdict"] == "reproduced"
    assert [(each["package"], each["exact"]) for each in report["reproduction"]["boundaries"]] == [("gadget", True)]
    assert report["fixes"][0]["verified"]
