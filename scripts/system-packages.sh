#!/bin/sh
# Installs the system packages that `serve` or `test` lacks, or prints the one command that does.
set -eu
PATH=$PATH:/usr/sbin:/sbin
purpose=${1:?usage: system-packages.sh serve|test}
missing=""

# need COMMAND DEBIAN_PACKAGES [OTHER_PACKAGES]
need() {
    if ! sh -c "$1" >/dev/null 2>&1; then
        if command -v apt-get >/dev/null; then missing="$missing $2"; else missing="$missing ${3-$2}"; fi
    fi
}

if [ "$(uname)" != Linux ]; then
    echo "The sandbox needs Linux. Here reprobot reads and matches reports; docs/deployment.md shows how to run them."
    exit 0
fi
need "${PYTHON:-python3} -c 'import ensurepip'" "$(${PYTHON:-python3} -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')" ""
need "command -v bwrap" bubblewrap
need "command -v git" git
need "ldconfig -p | grep libseccomp.so" libseccomp2 libseccomp
if [ "$purpose" = test ]; then
    need "command -v cc" "gcc libc6-dev" gcc
    need "command -v chromium || command -v chromium-browser || command -v google-chrome" chromium
    need "command -v redis-server" redis-server redis
    need "command -v initdb || ls /usr/lib/postgresql/*/bin/initdb" postgresql postgresql-server
    # The Docker back end is tested against podman, which needs root on most machines.
    if [ -z "${TEST_DOCKER_HOST:-}" ] && [ "$(id -u)" = 0 ]; then
        for program in podman runc; do need "command -v $program" $program; done
    fi
fi
[ -n "$missing" ] || exit 0

if command -v apt-get >/dev/null; then
    install="apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends$missing"
elif command -v dnf >/dev/null; then
    install="dnf install -y$missing"
else
    install=""
fi

if [ -n "$install" ] && [ "$(id -u)" = 0 ]; then
    echo "Installing$missing"
    sh -c "$install" >/dev/null && exit 0
elif [ -n "$install" ] && sudo -n true 2>/dev/null; then
    echo "Installing$missing"
    sudo sh -c "$install" >/dev/null && exit 0
fi
if [ -n "$install" ]; then
    printf 'System packages are missing. Install them with:\n\n    sudo sh -c "%s"\n\n' "$install" >&2
else
    echo "Install these system packages:$missing" >&2
fi
# Without a sandbox the service still reads and matches, and says why it ran nothing.
[ "$purpose" = serve ]
