PYTHON ?= python3
export PYTHON
BIN := .venv/bin

.PHONY: serve setup test test-heavy lint bench pythons lock test-setup

serve: setup
	$(BIN)/reprobot serve $(ARGS)

setup:
	@scripts/system-packages.sh serve
	@$(MAKE) --no-print-directory -s .venv/requirements.installed

test: test-setup
	$(BIN)/pytest -n 3 --dist loadfile $(ARGS)

test-heavy: test-setup
	$(BIN)/pytest -m heavy $(ARGS)

lint: test-setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: test-setup
	@set -e; for benchmark in benchmarks/[a-z]*.py; do echo "$$benchmark"; $(BIN)/python -m benchmarks.$$(basename $$benchmark .py); done

# More Pythons for runs, from uv's own downloads.
pythons: setup
	$(BIN)/uv python install --no-bin --compile-bytecode 3.8 3.9 3.10 3.11 3.12 3.13 3.14

# Keeps the pins that still fit; ARGS=--upgrade renews them. torch's CUDA libraries depend on its build, and stay out.
COMPILE = $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-python-downloads --no-header --no-annotate $(ARGS)
lock: setup
	$(COMPILE) --extra dev -o requirements-dev.lock
	$(COMPILE) --constraints requirements-dev.lock -o requirements.lock
	sed -i -E '/^(nvidia-|cuda-|triton=)/d' requirements.lock requirements-dev.lock

test-setup:
	@scripts/system-packages.sh test
	@$(MAKE) --no-print-directory -s .venv/requirements-dev.installed
	@command -v actionlint >/dev/null || [ -d .venv/tools ] || ! command -v micromamba >/dev/null || \
		micromamba create --yes --quiet --prefix $(CURDIR)/.venv/tools --channel conda-forge actionlint || true

.venv/%.installed: %.lock pyproject.toml
	scripts/python-packages.sh $<
	touch $@
