# The newest Python that numba supports.
NEWEST_PYTHON ?= python3.15
# The oldest that pargym supports. By default micromamba fetches it.
OLDEST_PYTHON ?= build/oldest-python/bin/python

.PHONY: test-bounds test-wheel test-lowest test-newest

test-bounds: install ## Run the engine and solver tests with numba's bounds checks on
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=build/bounds-cache $(PYTEST) -n 2 --dist loadfile tests/envs tests/solvers

test-wheel: ## Install the last commit, as a wheel and from git, outside the checkout, and use it
	bash tools/try_installs.sh

build/oldest-python/bin/python:
	@command -v micromamba >/dev/null || { echo "install micromamba, or name an early 3.11: make OLDEST_PYTHON=/usr/bin/python3"; exit 1; }
	micromamba create --quiet --yes --prefix $(abspath build/oldest-python) --override-channels --channel conda-forge python=3.11.0

test-lowest: $(filter build/%,$(OLDEST_PYTHON)) ## Run the tests on the oldest Python, at the lowest versions that pyproject.toml declares
	$(OLDEST_PYTHON) -m venv --clear build/lowest
	grep -oE '"[][a-z0-9-]+>=[0-9.]+' pyproject.toml | grep -v setuptools \
		| sed -E 's/"//g; s/\[.*\]//; s/>=/==/' > build/lowest.txt
	build/lowest/bin/python -m pip install --quiet --constraint build/lowest.txt --editable ".[dev]"
	NUMBA_CACHE_DIR=build/lowest/cache build/lowest/bin/python -m pytest -n 2 --dist loadfile

test-newest: ## Run the tests that need no extra, on the newest Python and the newest dependencies
	$(NEWEST_PYTHON) -m venv --clear build/newest
	build/newest/bin/python -m pip install --quiet --editable . hypothesis ipython pytest pytest-xdist
	NUMBA_CACHE_DIR=build/newest/cache build/newest/bin/python -m pytest -n 2 --dist loadfile \
		tests/core tests/envs tests/listing tests/tabular tests/solvers tests/scripts tests/viewer \
		tests/evaluation/test_compar*.py tests/agents/test_ntuple.py tests/evaluation/test_statistics.py
