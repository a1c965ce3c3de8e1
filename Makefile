PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# A folder with local copies of the public data sets. Without it, `paper` downloads them, and
# `bench` searches on Law School alone.
DATA ?=

.PHONY: demo test pytest lint bench coverage paper samples schemas

demo: $(VENV)/installed
	$(BIN)/fairstab run configs/demo.yaml

test: lint pytest

pytest: $(VENV)/installed-dev
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-dev
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/features.py
	$(BIN)/python benchmarks/search.py --data=$(DATA)

coverage: $(VENV)/installed-dev
	for part in interval_coverage verdicts deployed_coverage review_coverage; do $(BIN)/python benchmarks/$$part.py || exit; done

paper: $(VENV)/installed-dev
	for part in experiments defaults members; do $(BIN)/python benchmarks/paper.py $$part $(DATA) || exit; done

samples: $(VENV)/installed-dev
	$(BIN)/python benchmarks/paper.py samples $(DATA)

schemas: $(VENV)/installed
	$(BIN)/fairstab schema config > docs/config.schema.json
	$(BIN)/fairstab schema results > docs/results.schema.json

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/installed
