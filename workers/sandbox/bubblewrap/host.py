"""What this host's bubblewrap and kernel can do, and how to mend what they cannot."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from workers.sandbox import policy
from workers.sandbox.bubblewrap import cgroups
from workers.sandbox.protocol import Limit, SandboxUnavailable

_REQUIRED_OPTIONS = ("--die-with-parent", "--as-pid-1", "--cap-drop", "--info-fd", "--seccomp", "--ro-bind-try")
_CAP_SYS_ADMIN = 21
_OR_DOCKER = "Or set REPROBOT_SANDBOX=docker."
_APPARMOR_ADVICE = (
    "AppArmor keeps programs without a profile from using user namespaces, as on Ubuntu 24.04. Give bubblewrap one: "
    "`echo 'abi <abi/4.0>, profile bwrap {program} flags=(unconfined) {{ userns, }}' "
    "| sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`."
)
_NAMESPACE_SWITCHES = {"kernel.unprivileged_userns_clone": "1", "user.max_user_namespaces": "15000"}
_NAMESPACE_FAILURE = re.compile(r"namespace|uid map|gid map|RTM_NEW|mount proc|make / slave|pivot_root", re.IGNORECASE)


@dataclass(frozen=True)
class Host:
    program: str
    prlimit: str
    options: frozenset[str]
    cgroup_parents: Mapping[Limit, Path]
    counts_processes_per_run: bool

    def caveats(self) -> tuple[str, ...]:
        caveats = []
        if Limit.MEMORY not in self.cgroup_parents:
            caveats.append(
                "The memory cap is best effort: no control group is writable, so a watchdog samples each run. For an "
                "exact cap, start the service with `systemd-run --user --scope -p Delegate=yes`, or in a unit with "
                "`Delegate=yes`."
            )
        if Limit.PROCESSES not in self.cgroup_parents and not self.counts_processes_per_run:
            caveats.append("The process cap is best effort: it needs Linux 5.14 or a writable control group.")
        if "--size" not in self.options:
            caveats.append(
                "The disk cap is best effort: this bubblewrap cannot size a folder, so a watchdog samples each run. "
                "Bubblewrap 0.8 can."
            )
        return tuple(caveats)


def inspect_host(program: str, *, use_cgroups: bool) -> Host:
    if sys.platform != "linux":
        raise SandboxUnavailable("Bubblewrap needs Linux. Run the service in Linux, or with `docker compose up`.")
    path = shutil.which(program)
    if path is None:
        raise SandboxUnavailable(f"Bubblewrap is not installed. Run `sudo apt-get install bubblewrap`. {_OR_DOCKER}")
    # It runs inside the sandbox, which shows only the system's programs.
    prlimit = shutil.which("prlimit", path="/usr/bin:/bin")
    if prlimit is None:
        raise SandboxUnavailable("`prlimit` is not installed. Run `sudo apt-get install util-linux`.")
    usage = subprocess.run([path, "--help"], capture_output=True, text=True, env={}, check=False)
    options = frozenset(re.findall(r"^\s+(--[\w-]+)", usage.stdout, re.MULTILINE))
    if missing := [option for option in _REQUIRED_OPTIONS if option not in options]:
        raise SandboxUnavailable(f"{path} lacks {', '.join(missing)}. Install bubblewrap 0.4 or newer. {_OR_DOCKER}")
    kernel = tuple(int(part) for part in re.findall(r"\d+", os.uname().release)[:2])
    parents = cgroups.find_parents() if use_cgroups else {}
    # Before 5.14, RLIMIT_NPROC counts all of a user's processes on the host.
    return Host(path, prlimit, options, parents, counts_processes_per_run=kernel >= (5, 14))


def reaches_private_folders() -> bool:
    """A run is the service's own user, unless that is root. The launcher then needs CAP_SYS_ADMIN to bind them."""
    if sys.platform != "linux" or os.geteuid():
        return True
    effective = Path("/proc/self/status").read_text().partition("CapEff:")[2].split()[0]
    return bool(int(effective, 16) >> _CAP_SYS_ADMIN & 1)


def explain(complaint: str, program: str, sysctl: Path = Path("/proc/sys")) -> str:
    """Return bubblewrap's `complaint` about starting, with the way out."""

    def setting(name: str) -> str | None:
        try:
            return (sysctl / name.replace(".", "/")).read_text().strip()
        except OSError:
            return None

    message = f"The sandbox did not start: {complaint.strip().rstrip('.') or 'bubblewrap gave no reason'}."
    if "source path" in complaint or "Cannot drop root" in complaint:
        return (
            f"{message} A service that is root runs code as user {policy.UID}, and needs CAP_SYS_ADMIN to show it a "
            "folder below a private one. Set REPROBOT_CACHE_DIR to a folder that every user can reach, or start the "
            "service as another user."
        )
    if not _NAMESPACE_FAILURE.search(complaint):
        return message
    for name, value in _NAMESPACE_SWITCHES.items():
        if setting(name) == "0":
            return f"{message} User namespaces are off. Run `sudo sysctl {name}={value}`. {_OR_DOCKER}"
    if setting("kernel.apparmor_restrict_unprivileged_userns") == "1":
        return f"{message} {_APPARMOR_ADVICE.format(program=program)} {_OR_DOCKER}"
    return (
        f"{message} Bubblewrap needs user namespaces, which containers usually forbid: run it on the host. {_OR_DOCKER}"
    )
