PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo test lint bench styles reproduce

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[web,report,cluster,heic,dev]"
	touch $@

demo: install
	mkdir -p out
	$(BIN)/python -c "import PIL.Image, skimage.data; PIL.Image.fromarray(skimage.data.astronaut()).save('out/astronaut.png')"
	$(BIN)/facesketch draw out/astronaut.png --overwrite

test: install
	$(BIN)/python -m pytest -q

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# ONLY="neural network" runs those sections alone.
bench: install
	$(BIN)/python -m bench $(ONLY)

styles: install
	$(BIN)/python -m recipes.builtin_styles
	$(BIN)/python -m recipes.sample

# ONLY=--quick shows in minutes that all of it runs.
reproduce: install
	$(BIN)/python -m recipes.reproduce $(ONLY)
