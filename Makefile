# Each target installs what it needs into .venv. Only Python 3.11 or newer must be there.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-gui test-install test-least weights lint bench bench-wide bench-network clean
.PRECIOUS: $(VENV)/has-%

demo: $(VENV)/has-core
	$(BIN)/texseg demo --overwrite

# Tests that need Chromium, Xvfb, napari or the network's weights are skipped, and listed, where those are missing.
test: $(VENV)/has-test
	$(BIN)/pytest $(ARGS)

# Adds the Python side of the browser and napari tests, which is a large download.
test-gui: $(VENV)/has-test-gui test

# Downloads the weights of the pretrained network (88 MB) into Hugging Face's cache, where the tests look.
weights: $(VENV)/has-test
	$(BIN)/python -c 'from texseg.features.network import weights; weights.pinned_file()'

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

# Installs PyTorch and transformers, which are a large download.
bench-network: $(VENV)/has-bench-network
	$(BIN)/python benchmarks/network.py $(ARGS)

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
