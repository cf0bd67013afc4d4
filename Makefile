PYTHON ?= python3
BIN := .venv/bin
# Wheels only, so that set-up compiles nothing. The one exception is data alone.
INSTALL := $(BIN)/python -m pip install --quiet --only-binary :all: --no-binary face_recognition_models

.PHONY: install demo test lint bench styles reproduce

install: .venv/all

.venv/core: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("facesketch needs Python 3.15 or later: make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv
	$(INSTALL) -e .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/all: .venv/core
	$(INSTALL) -e ".[all,heic,dev]"
	touch $@

demo: .venv/core
	$(BIN)/facesketch draw src/facesketch/sample.png -o out/astronaut.sketch.png --overwrite

# Two processes of one thread each finish sooner than one of two.
test: install
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -q -n 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# ONLY="drawing neural" runs those sections alone.
bench: install
	$(BIN)/python -m bench $(ONLY)

styles: install
	$(BIN)/python -m recipes.builtin_styles
	$(BIN)/python -m recipes.sample

# ONLY=--quick shows in minutes that all of it runs.
reproduce: install
	$(BIN)/python -m recipes.reproduce $(ONLY)
