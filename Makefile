PYTHON ?= python3
BIN := .venv/bin
DATA := $(or $(SPOTTING_DATA),data)
RUN := runs/demo/$(shell date +%Y-%m-%d_%H-%M-%S)

.PHONY: demo lint test test-all

demo: .venv/installed
	$(BIN)/python train.py hydra.run.dir=$(RUN)
	$(BIN)/python infer.py checkpoint=$(RUN) input="$(DATA)/demo/unseen.mp4" output=$(RUN)/unseen

lint: .venv/developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint
	$(BIN)/pytest -m "not slow"

test-all: lint
	$(BIN)/pytest

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/developing: .venv/installed
	$(BIN)/pip install --quiet --editable ".[dev,dali]"
	touch $@
