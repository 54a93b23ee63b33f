.PHONY: test-integrations test-libraries test-published

test-integrations: install ## Run the slow integration tests: the RL Zoo, CNNs, the recipes and the notebook
	$(PYTEST) -m slow tests/integrations

test-libraries: ## Test against TorchRL, Tianshou, Minigrid, rliable, pymdptoolbox and TRL, in a venv of their own
	$(NEW_VENV) $(VENV)-libraries
	$(VENV)-libraries/bin/python -m pip install --quiet --editable ".[train]" --requirement tools/libraries.txt \
		hypothesis pytest
	$(VENV)-libraries/bin/python -m pytest -m slow tests/integrations/test_libraries.py tests/tabular

test-published: ## Tabulate envs that other people have published, in a venv of their own (ten minutes)
	$(NEW_VENV) $(VENV)-published
	$(VENV)-published/bin/python $(PIP_INSTALL) --editable . cython pandas scikit-image
	$(VENV)-published/bin/python -m pip install --quiet --no-deps --requirement tools/published_envs.txt
	$(VENV)-published/bin/python tools/published_envs.py
