"""Starts bubblewrap for a service that is root: `python -I -S launcher.py UID GID POSITIONS BWRAP ARGUMENT...`.

Started by root, a run would be the real uid 0 whatever `--uid` says, so this drops root first. The folders to mount
may then be out of reach, below one of mode 0700. POSITIONS says which arguments they are, and they are bound
somewhere reachable beforehand, in a mount namespace that the host never sees.

It is a program because Python code between `fork` and `exec` can deadlock in a process with threads.
"""

import _signal  # type: ignore[import-not-found]  # `signal` takes longer to import than all the rest.
import ctypes
import os
import sys

_CLONE_NEWNS = 0x20000
_MS_BIND, _MS_REC, _MS_SLAVE = 0x1000, 0x4000, 0x80000
# Exists on every host, and bubblewrap takes nothing from it.
_STAGE = "/dev/shm"

_libc = ctypes.CDLL(None, use_errno=True)


def _mount(source: str, target: str, flags: int, filesystem: bytes | None = None, options: bytes | None = None) -> None:
    if _libc.mount(source.encode(), target.encode(), filesystem, ctypes.c_ulong(flags), options):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), target)


def _stage(sources: list[str]) -> list[str]:
    """Return where any user reaches each source. Without CAP_SYS_ADMIN that is, at best, where it already is."""
    if not sources or _libc.unshare(_CLONE_NEWNS):
        return sources
    _mount("none", "/", _MS_REC | _MS_SLAVE)
    descriptors = [os.open(source, os.O_PATH) for source in sources]
    _mount("tmpfs", _STAGE, 0, b"tmpfs", b"mode=755")
    for descriptor in descriptors:
        os.mkdir(f"{_STAGE}/{descriptor}")
        _mount(f"/proc/self/fd/{descriptor}", f"{_STAGE}/{descriptor}", _MS_BIND | _MS_REC)
    return [f"{_STAGE}/{descriptor}" for descriptor in descriptors]


def main(uid: str, gid: str, positions: str, *arguments: str) -> None:
    argv = list(arguments)
    indexes = [int(position) for position in positions.split()]
    for index, staged in zip(indexes, _stage([argv[index] for index in indexes]), strict=True):
        argv[index] = staged
    program = os.open(argv[0], os.O_RDONLY)
    os.setgroups([])
    os.setgid(int(gid))
    os.setuid(int(uid))
    # Python ignores these, and an ignored signal stays so across `exec`.
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    os.execve(argv[0] if os.access(argv[0], os.X_OK) else program, argv, {})


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        sys.exit(f"Cannot drop root: {error}")
