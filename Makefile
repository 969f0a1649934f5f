# Each target installs what it needs into .venv. Only Python 3.11 or newer must be there.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-gui test-install test-least lint bench bench-wide clean
.PRECIOUS: $(VENV)/has-%

demo: $(VENV)/has-core
	$(BIN)/texseg demo --overwrite

# Tests that need Chromium, Xvfb or napari are skipped, and listed, where those are missing.
test: $(VENV)/has-test
	$(BIN)/pytest $(ARGS)

# Adds the Python side of the browser and napari tests, which is a large download.
test-gui: $(VENV)/has-test-gui test

# Installs the wheel and the last commit in clean environments, for each of PYTHONS.
PYTHONS ?= $(PYTHON)
test-install:
	bash .ci/install-check $(PYTHONS)

# Tests the least version of every dependency, in an environment of its own. PYTHON should be 3.11.
test-least:
	bash .ci/least-versions $(PYTHON)

lint: $(VENV)/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/has-bench
	$(BIN)/python benchmarks/speed.py $(ARGS)

bench-wide: $(VENV)/has-bench
	$(BIN)/python benchmarks/wide.py $(ARGS)

clean:
	rm -rf .venv texseg-demo dist .mypy_cache .pytest_cache .ruff_cache

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-core: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
