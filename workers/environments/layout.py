"""Arranges unpacked wheels as a virtual environment for the sandbox's paths.

Most files are hard links into the wheel store. A large package has thousands, which take longer to link than the script
takes to run, so its folder is mounted from the store instead.
"""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from workers.environments.files import link_or_copy, make_folder
from workers.environments.interpreters import INTERPRETER_DIR
from workers.environments.releases import Wheel
from workers.environments.store.seals import Seal
from workers.environments.store.wheels import WheelStore
from workers.sandbox.policy import SEARCH_PATH
from workers.sandbox.protocol import Mount

ENVIRONMENT_DIR = "/env"
VARIABLES = {"LD_LIBRARY_PATH": f"{INTERPRETER_DIR}/lib", "PATH": f"{ENVIRONMENT_DIR}/bin:{SEARCH_PATH}"}
"""What a command needs in order to run in an environment."""

# Each mount adds a little to every run.
_MAX_MOUNTED = 24
_LARGE_BYTES = 2**18
_MARKER = "compiled"


class Sources:
    """Where an environment's modules lie, by their paths within `site-packages`. `marker` goes when it is rebuilt."""

    def __init__(self, folder: Path, python: str, store: WheelStore) -> None:
        linked = folder / "env" / _site_packages(python)
        self.marker = folder / _MARKER
        self.tops: dict[str, str] = {}
        # A repair may be rebuilding it, and then the run does not count.
        with suppress(FileNotFoundError):
            self.tops = dict.fromkeys(os.listdir(linked), str(linked))
        self.tops |= {package.name: str(package.parent) for package in _mounted(folder, store)}
        self._python = python

    def has(self, path: str) -> bool:
        return path.partition("/")[0] in self.tops and os.path.isfile(self.on_host(path))

    def on_host(self, path: str) -> str:
        return f"{self.tops[path.partition('/')[0]]}/{path}"

    def in_sandbox(self, path: str) -> str:
        return f"{ENVIRONMENT_DIR}/{_site_packages(self._python)}/{path}"

    def bytecode(self, path: str) -> str:
        """Relative to the source's folder."""
        name = os.path.basename(path).removesuffix(".py")
        return f"__pycache__/{name}.cpython-{self._python.replace('.', '')}.pyc"

    def is_compiled(self, path: str) -> bool:
        return os.path.exists(f"{os.path.dirname(self.on_host(path))}/{self.bytecode(path)}")


def lay_out(folder: Path, python: str, wheels: Sequence[Wheel], store: WheelStore) -> None:
    """Write the environment to `folder/env`, and list in `folder/mounted` the packages that it leaves empty."""
    # What is there may be linked to files that were found damaged, and may be getting bytecode from them.
    with TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as trash, suppress(FileNotFoundError):
        (folder / "env").rename(f"{trash}/env")
    (folder / _MARKER).unlink(missing_ok=True)
    _write_skeleton(folder / "env", python)
    site_packages = make_folder(folder / "env" / _site_packages(python))
    mounted = _large_packages(wheels, store)
    for package in mounted:
        make_folder(site_packages / package.name)
    for wheel in wheels:
        _link_tree(store.entry(wheel) / "files", site_packages, {package.name for package in mounted})
    (folder / "mounted").write_text("".join(f"{package.relative_to(store.root)}\n" for package in mounted))
    seal_of_layout(folder).write()


def seal_of_layout(folder: Path) -> Seal:
    return Seal(folder / "size", (folder / "env", folder / "mounted"))


def mounts_of(folder: Path, python: str, store: WheelStore) -> list[Mount]:
    packages = _mounted(folder, store)
    inside = f"{ENVIRONMENT_DIR}/{_site_packages(python)}"
    return [Mount(folder / "env", ENVIRONMENT_DIR), *(Mount(each, f"{inside}/{each.name}") for each in packages)]


def _mounted(folder: Path, store: WheelStore) -> list[Path]:
    return [store.root / line for line in (folder / "mounted").read_text(errors="replace").splitlines()]


def _site_packages(python: str) -> str:
    return f"lib/python{python}/site-packages"


def _large_packages(wheels: Sequence[Wheel], store: WheelStore) -> list[Path]:
    """A folder to which several wheels add, as OpenCV's builds do, has to be merged and is never among them."""
    entries = sorted(map(store.entry, wheels), key=store.size, reverse=True)
    tops = {entry: sorted((entry / "files").iterdir()) for entry in entries}
    owners = Counter(top.name for each in tops.values() for top in each)
    large = (top for entry in entries if store.size(entry) >= _LARGE_BYTES for top in tops[entry])
    alone = (top for top in large if owners[top.name] == 1 and top.name.isidentifier() and not top.is_symlink())
    return [top for top in alone if (top / "__init__.py").is_file()][:_MAX_MOUNTED]


def _write_skeleton(root: Path, python: str) -> None:
    links = {root / "bin" / name: f"{INTERPRETER_DIR}/bin/python{python}" for name in ("python", "python3")}
    make_folder(root / "bin")
    for link, target in {**links, root / "lib64": "lib"}.items():
        if not link.is_symlink():
            link.symlink_to(target)
    configuration = root / "pyvenv.cfg"
    configuration.write_text(f"home = {INTERPRETER_DIR}/bin\ninclude-system-site-packages = false\n")
    configuration.chmod(0o644)


def _link_tree(source: Path, target: Path, left_out: Collection[str] = ()) -> None:
    with os.scandir(source) as entries:
        for entry in entries:
            if entry.name in left_out:
                continue
            destination = os.path.join(target, entry.name)
            if entry.is_file(follow_symlinks=False):
                link_or_copy(entry.path, destination)
            elif entry.is_dir(follow_symlinks=False) and not os.path.isfile(destination):
                _link_tree(Path(entry.path), make_folder(Path(destination)))
