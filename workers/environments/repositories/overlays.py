"""The wheel of a commit of a pure-Python project, without a build: a release's wheel with the commit's own files."""

import hashlib
import io
import posixpath
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass

from workers.environments.repositories.git import Entry, Git

_COMPILED = (".so", ".pyd", ".dylib", ".dll")
# A build may write a version file or two. One that writes more makes its own code.
_MAX_GENERATED = 3
_LINK = "120000"


@dataclass(frozen=True)
class Template:
    """What a release's wheel shows of how its source is packed.

    `homes` has the path in the repository of each top-level package or module. `generated` are the wheel's files that
    the source lacks or has otherwise, and `left_out` the source's folders of which the wheel has nothing.
    """

    homes: Mapping[str, str]
    generated: Mapping[str, bytes]
    left_out: frozenset[str]

    def wheel_of(self, git: Git, tree: Mapping[str, Entry]) -> bytes | None:
        """None where the commit keeps its packages elsewhere."""
        names = {path: name for path in tree if (name := _packed_name(path, self.homes))}
        if {name.partition("/")[0] for name in names.values()} != set(self.homes):
            return None
        kept = [path for path in names if tree[path].mode != _LINK and posixpath.dirname(path) not in self.left_out]
        files = dict(zip((names[path] for path in kept), git.contents([tree[path] for path in kept]), strict=True))
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as wheel:
            for name, content in {**files, **self.generated}.items():
                wheel.writestr(zipfile.ZipInfo(name), content)
        return packed.getvalue()


def template_of(wheel: bytes, tree: Mapping[str, Entry]) -> Template | None:
    """`tree` is that of the release's tag. None unless the wheel is that source, all but unchanged."""
    with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
        files = {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}
    code = [name for name in files if name.endswith(".py") and not name.partition("/")[0].endswith(".data")]
    if not code or any(name.endswith(_COMPILED) for name in files):
        return None
    tops = {name.partition("/")[0]: name for name in sorted(code, key=len, reverse=True)}
    homes = {top: home for top, name in tops.items() if (home := _home_of(top, name, tree))}
    sources = {name: path for path in tree if (name := _packed_name(path, homes))}
    same = {name for name, path in sources.items() if name in files and _is_same(files[name], tree[path])}
    if len(set(code) - same) > min(_MAX_GENERATED, len(code) - 1):
        return None
    packed = {posixpath.dirname(path) for name, path in sources.items() if name in files}
    left_out = frozenset(map(posixpath.dirname, sources.values())) - packed
    # A file that differs and is no version file would hide each commit's changes to it.
    if any(name in sources and "version" not in posixpath.basename(name) for name in set(code) - same):
        return None
    return Template(homes, {name: content for name, content in files.items() if name not in same}, left_out)


def _home_of(top: str, name: str, tree: Mapping[str, Entry]) -> str | None:
    """The shallowest path that has the wheel's file `name`, cut back to its `top`."""
    paths = (path for path in tree if f"/{path}".endswith(f"/{name}"))
    return found.removesuffix(name) + top if (found := min(paths, key=len, default=None)) else None


def _packed_name(path: str, homes: Mapping[str, str]) -> str | None:
    return next((top + path[len(home) :] for top, home in homes.items() if f"{path}/".startswith(f"{home}/")), None)


def _is_same(content: bytes, entry: Entry) -> bool:
    """A wheel that was built on Windows has other line ends."""
    versions = (content, content.replace(b"\r\n", b"\n"))
    return any(hashlib.sha1(b"blob %d\0%s" % (len(each), each)).hexdigest() == entry.blob for each in versions)
