PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin
# Snakemake starts its scripts with the `python` on PATH.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run test test-slow lint

run: .venv/installed
	$(BIN)/snakemake -c$(CORES) --quiet rules
	@echo "Open $(CURDIR)/results/pocket/report/index.html"

test: .venv/installed-dev
	$(BIN)/pytest -n $(CORES) --dist loadgroup

test-slow: .venv/installed-dev
	$(BIN)/pytest -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile rules workflow/Snakefile
	$(BIN)/snakemake --lint

.venv/installed: envs/requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("azulejo needs Python 3.11 to 3.14: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --requirement $< --editable .
	touch $@

.venv/installed-dev: envs/requirements-dev.txt .venv/installed
	$(BIN)/pip install --requirement $<
	touch $@
