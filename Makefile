# Every target does its own set-up, in .venv. `make help` lists them.
VENV ?= .venv
PYTHON3 ?= python3
PYTHON := $(VENV)/bin/python
PARGYM := $(PYTHON) -m pargym
PYTEST := $(PYTHON) -m pytest
PIP_INSTALL := -m pip install --quiet --constraint constraints.txt $(PIP_FLAGS)
OLD_PYTHON := pargym needs Python 3.11 or newer, and $(PYTHON3) is not; name another: make PYTHON3=python3.12
NEW_VENV := @$(PYTHON3) -c 'import sys; sys.exit("$(OLD_PYTHON)" if sys.version_info < (3, 11) else 0)' \
	&& $(PYTHON3) -m venv

.PHONY: help install demo test lint test-quick test-answers test-slow

help:
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 18

# The pip that comes with Python 3.11 takes twice as long to install the rest.
$(PYTHON):
	$(NEW_VENV) $(VENV)
	$(PYTHON) -m pip install --quiet --upgrade pip

$(VENV)/.has-%: pyproject.toml constraints.txt | $(PYTHON)
	$(PYTHON) $(PIP_INSTALL) --editable ".[$*]"
	@touch $@

install: $(VENV)/.has-dev ## Install pargym and the development tools

demo: $(VENV)/.has-train ## Train on Hanoi, compare with the solver, and watch
	$(PARGYM) train Hanoi --out runs/demo --resume
	$(PARGYM) compare Hanoi runs/demo recursive random
	$(PYTHON) tools/show_demo.py runs/demo

# mypy and import-linter cannot follow the folders' mapping to one package, so they read a copy laid out as installed.
lint: install ## Run ruff, mypy and import-linter
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	@rm -rf build/typed && mkdir -p build/typed
	@cp -Rp core build/typed/pargym && cp -Rp tabular envs listing solvers policies rollouts agents evaluation viewer scripts build/typed/pargym
	MYPYPATH=build/typed $(PYTHON) -m mypy build/typed/pargym tools $(wildcard examples/*.py) examples/puzzle8/pargym_puzzle8
	cd build/typed && PYTHONPATH=. $(abspath $(VENV))/bin/lint-imports --no-cache --no-logo ../../pyproject.toml

test: lint test-quick ## Run ruff, mypy and the tests

test-quick: install ## Run the tests alone
	$(PYTEST) --numprocesses 2 --dist loadfile

test-answers: install ## Check the known answers that take minutes to compute
	$(PYTEST) -m slow tests/solvers

test-slow: install ## Run all the tests that take minutes
	$(PYTEST) -m slow

include make/*.mk
