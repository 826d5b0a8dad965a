#!/usr/bin/env bash
# The steps of action.yml.
set -euo pipefail

home=$RUNNER_TEMP/reprobot
# Isolated, so that no module of the checkout is imported.
reprobot=("$home/venv/bin/python" -I -m reprobot)
cd "$GITHUB_ACTION_PATH"

digest() { sha256sum | cut -c1-32; }

case $1 in
source-key)
    files=(app migrations reprobot workers pyproject.toml requirements.lock)
    echo "key=$({ echo "$PYTHON"; find "${files[@]}" -type f ! -name '*.pyc' -print0 | sort -z | xargs -0 sha256sum; } | digest)"
    ;;
install)
    "$PYTHON" -m venv "$home/venv"
    # Matching does without its encoder here, which spares torch and its gigabytes.
    grep -Ev '^(torch|transformers|sympy|networkx)==' requirements.lock >"$home/requirements.lock"
    "$home/venv/bin/python" -m pip install --quiet --no-deps --requirement "$home/requirements.lock" .
    ;;
plan)
    "${reprobot[@]}" action --plan
    ;;
sandbox)
    command -v bwrap >/dev/null || { sudo apt-get update -qq && sudo apt-get install -qq bubblewrap; }
    # Ubuntu lets only programs with a profile use user namespaces. This gives one to bubblewrap alone.
    if [ "$(sysctl -n kernel.apparmor_restrict_unprivileged_userns 2>/dev/null)" = 1 ]; then
        echo "abi <abi/4.0>, profile bwrap $(command -v bwrap) flags=(unconfined) { userns, }" | sudo apparmor_parser --replace
    fi
    ;;
answer)
    pythons=("$RUNNER_TOOL_CACHE"/Python/*/*/)
    export REPROBOT_PYTHON_DIRS=${REPROBOT_PYTHON_DIRS:-${pythons[*]}}
    export REPROBOT_CACHE_DIR=$home/cache REPROBOT_DATA_DIR=$home/data REPROBOT_ENCODER=off
    export REPROBOT_GITHUB_API_URL=$GITHUB_API_URL
    exec "${reprobot[@]}" action "--project=$PROJECT"
    ;;
cache-key)
    # A cache cannot be replaced, so a new one is saved, and only when there is something new in it.
    key=reprobot-wheels-$RUNNER_ARCH-$(find "$home"/cache/{wheels,watched} -maxdepth 1 2>/dev/null | sort | digest || true)
    echo "key=$key"
    [ "$key" = "$RESTORED" ] || echo "changed=true"
    ;;
esac
