.PHONY: test-integrations test-libraries

test-integrations: install ## Run the slow integration tests: the RL Zoo, CNNs, the recipes and the notebook
	$(PYTEST) -m slow tests/integrations

test-libraries: ## Test against TorchRL, Tianshou, Minigrid, rliable, transformers and TRL, in a venv of their own
	$(NEW_VENV) $(VENV)-libraries
	$(VENV)-libraries/bin/python -m pip install --quiet --editable ".[train]" --requirement tools/libraries.txt \
		hypothesis pytest
	$(VENV)-libraries/bin/python -m pytest -m slow tests/integrations/test_libraries.py
