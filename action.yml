name: reprobot
description: Reproduce the errors in a library's issues, find the release and commit behind them, and test fixes.
inputs:
  token:
    description: Reads the repository, and writes the reply.
    default: ${{ github.token }}
  project:
    description: The library's name on the package index. By default, the one in its pyproject.toml.
    default: ""
  mode:
    description: With dry-run, the answer goes only into the job's log and summary.
    default: post
  announce-fixes:
    description: Whether a new comment tells of the release that fixes an issue.
    default: "false"
  cache-size:
    description: The most that the cache of wheels may hold.
    default: 2GiB

# Inputs and events reach the scripts as variables and files, and are never written into them.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        update-environment: false
    - id: source
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" source-key >>"$GITHUB_OUTPUT"'
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
    - id: installed
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/reprobot/venv
        key: reprobot-venv-${{ steps.source.outputs.key }}
    - if: steps.installed.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" install'
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
    - if: steps.installed.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/reprobot/venv
        key: reprobot-venv-${{ steps.source.outputs.key }}
    - id: plan
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" plan >>"$GITHUB_OUTPUT"'
    - if: steps.plan.outputs.wanted == 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" sandbox'
    - id: wheels
      if: steps.plan.outputs.wanted == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/reprobot/cache
        key: reprobot-wheels-${{ runner.arch }}-
        restore-keys: reprobot-wheels-${{ runner.arch }}-
    - id: answer
      if: steps.plan.outputs.wanted == 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" answer'
      env:
        PROJECT: ${{ inputs.project }}
        REPROBOT_GITHUB_TOKEN: ${{ inputs.token }}
        REPROBOT_BOT_MODE: ${{ inputs.mode }}
        REPROBOT_BOT_ANNOUNCE_FIXES: ${{ inputs.announce-fixes }}
        REPROBOT_CACHE_SIZE: ${{ inputs.cache-size }}
    - id: contents
      if: steps.plan.outputs.wanted == 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" cache-key >>"$GITHUB_OUTPUT"'
      env:
        RESTORED: ${{ steps.wheels.outputs.cache-matched-key }}
    - if: steps.contents.outputs.changed == 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/reprobot/cache
        key: ${{ steps.contents.outputs.key }}
