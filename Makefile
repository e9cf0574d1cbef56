PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint check-wheel

demo: .venv/installed
	$(BIN)/nlpcli demo

test: .venv/installed-dev
	$(BIN)/pytest -q -n 2

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed

# Installs the wheel apart from the checkout, and trains on a bundled corpus with it.
check-wheel: .venv/installed-dev
	rm -rf dist
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .
	$(BIN)/pip install --quiet --no-deps --target dist/site dist/*.whl
	cd dist/site && ../../$(BIN)/python -m nlpcli train corpus:reviews -o ../reviews.safetensors
	test -f dist/site/nlpcli/tui/app.tcss
