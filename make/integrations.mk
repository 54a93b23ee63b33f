.PHONY: test-integrations

test-integrations: install ## Run the slow integration tests: the RL Zoo, CNNs, the recipes and the notebook
	$(PYTEST) -m slow tests/integrations
