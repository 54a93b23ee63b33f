.PHONY: docs

docs: $(VENV)/.has-docs ## Build the manual as a site; open build/docs/index.html
	COLUMNS=88 $(PYTHON) -m sphinx --fail-on-warning --fresh-env --quiet docs build/docs
