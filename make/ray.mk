.PHONY: test-ray time-ray

RAY_SANDBOX = $(PYTHON) tools/ray_sandbox.py
RAY_EPISODES ?= 1300

test-ray: install $(VENV)/.has-ray ## Run jobs on a real Ray cluster, on loopback only, and kill a node (Linux)
	$(RAY_SANDBOX) $(PYTEST) -m slow tests/integrations/test_ray.py

time-ray: install $(VENV)/.has-ray ## Measure Ray's overhead against --jobs 2 (Linux)
	$(RAY_SANDBOX) $(PYTHON) tools/time_ray.py $(RAY_EPISODES)
