.PHONY: agents strength short-runs first-use table-envs

# Finished runs are kept, so an interrupted `make` goes on where it was. Delete the folder to start anew.
AGENT_RUNS ?= runs/agents
JOBS ?= 1
TRAIN_THREE = $(PARGYM) train --seed 1 2 3 --jobs $(JOBS) --resume

agents: install ## Train each preset on three seeds; print the docs' table and draw their curves
	$(TRAIN_THREE) Hanoi --out $(AGENT_RUNS)/hanoi
	$(TRAIN_THREE) Hanoi --set disks=5 --out $(AGENT_RUNS)/hanoi-5
	$(TRAIN_THREE) Hanoi --set disks=6 --out $(AGENT_RUNS)/hanoi-6
	$(TRAIN_THREE) BricRobo --out $(AGENT_RUNS)/bricrobo
	$(TRAIN_THREE) WaTor --out $(AGENT_RUNS)/wator
	$(TRAIN_THREE) Slide2048 --out $(AGENT_RUNS)/slide2048
	$(PYTHON) tools/report_agents.py $(AGENT_RUNS) docs/images/learning-curves.png

TEN_MINUTES = $(PARGYM) train --seed 7 8 9 --jobs $(JOBS) --minutes 10

strength: install ## Train three games for ten minutes on three seeds, and print the docs' table (90 minutes)
	$(TEN_MINUTES) Hanoi --set disks=7 --out runs/strength/hanoi-7
	$(TEN_MINUTES) BricRobo --out runs/strength/bricrobo
	$(TEN_MINUTES) Slide2048 --out runs/strength/slide2048
	$(PYTHON) tools/report_agents.py runs/strength build/strength.png

short-runs: install ## Train on short budgets beside the maskable-ppo baseline, and print the docs' table (45 minutes)
	$(PYTHON) tools/short_runs.py runs/short-runs.json

first-use: install ## Time the README's train, compare and watch from an empty cache
	$(PYTHON) tools/time_first_use.py

table-envs: install ## Time the tables' batch, train in four tables on three seeds, and print the docs' tables
	$(PYTHON) tools/table_envs.py
