PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint

demo: $(VENV)/installed
	$(BIN)/pairsift filter examples/crawl.de-en.tsv --langs de en --out demo --words 200
	@paste demo/train.de demo/train.en | head -n 5

test: $(VENV)/installed .venv-comet/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile torch==2.13.0
	$(BIN)/pip install --quiet --no-compile torch==2.13.0 --editable '.[aws,dask,dev,gcp]'
	touch $@

# unbabel-comet pins old libraries, so the tests keep it in an environment of its own.
.venv-comet/installed: pyproject.toml
	$(PYTHON) -m venv .venv-comet
	.venv-comet/bin/pip install --quiet --no-compile torch==2.13.0
	.venv-comet/bin/pip install --quiet --no-compile torch==2.13.0 --editable '.[comet]'
	touch $@
