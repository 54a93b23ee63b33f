.PHONY: suites tune-baselines baselines skills ablation bench-scoring

suites: install ## Measure random and par on any new task of the benchmark's suites
	$(PYTHON) tools/make_suites.py

tune-baselines: install ## Try four settings of each baseline, on seeds of their own (20 minutes)
	$(PYTHON) tools/tune_baselines.py

baselines: install ## Run the published baselines again, and replace their results (35 minutes on one core)
	$(PYTHON) tools/ship_baselines.py runs/baselines $(JOBS)

skills: install ## Run a learner with and one without each skill of the benchmark, and draw them
	$(PYTHON) tools/prove_skills.py runs/skills $(JOBS)

ablation: install ## Run the ablation of docs/benchmark.md, and draw its paper's page (needs pdflatex and pdftoppm)
	$(PYTHON) tools/draw_ablation.py

bench-scoring: install ## Time the benchmark's scoring of a function against a bare Gymnasium loop
	$(PYTHON) tools/bench_scoring.py
