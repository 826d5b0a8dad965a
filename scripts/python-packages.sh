#!/bin/sh
# Creates .venv and installs a lock file into it.
set -eu
lock=${1:?usage: python-packages.sh LOCK_FILE}
python=${PYTHON:-python3}
pip=".venv/bin/python -m pip --disable-pip-version-check install --quiet --no-compile"

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
    echo "reprobot needs Python 3.11 or newer. Name one, as in: make PYTHON=python3.12 serve" >&2
    exit 1
}
[ -x .venv/bin/pip ] || "$python" -m venv .venv
echo "Installing $lock into .venv"

# The service only matches text with torch, and the main index's Linux build brings 3 GB of CUDA libraries.
# So look for a wheel in pip's local folders, then for a CPU build; the lock's own line is the last resort.
torch=$(grep '^torch==' "$lock")
cpu_index=${REPROBOT_TORCH_CPU_INDEX_URL:-https://download.pytorch.org/whl/cpu}
$pip --no-deps --no-index "$torch" 2>/dev/null ||
    { [ "$cpu_index" != off ] && $pip --no-deps --retries 1 --index-url "$cpu_index" "$torch" 2>/dev/null; } ||
    echo "No CPU build of torch was found; taking the main index's."

$pip --requirement "$lock"
$pip --no-deps --editable .
# Where Python may not write bytecode, every start would compile it all. pip would use only one core for this.
# Some packages ship files for a newer Python, which do not compile.
.venv/bin/python -m compileall -qq -j 0 .venv/lib app reprobot workers 2>/dev/null || true
