.PHONY: agents pretrained agent-runs

# Finished runs are kept, so an interrupted `make` goes on where it was. Delete the folder to start anew.
AGENT_RUNS ?= runs/agents
JOBS ?= 1
TRAIN_THREE = $(PARGYM) train --seed 1 2 3 --jobs $(JOBS) --resume

agent-runs: install
	$(TRAIN_THREE) Hanoi --out $(AGENT_RUNS)/hanoi
	$(TRAIN_THREE) Hanoi --set disks=5 --out $(AGENT_RUNS)/hanoi-5
	$(TRAIN_THREE) Hanoi --set disks=6 --out $(AGENT_RUNS)/hanoi-6
	$(TRAIN_THREE) BricRobo --out $(AGENT_RUNS)/bricrobo
	$(TRAIN_THREE) WaTor --out $(AGENT_RUNS)/wator
	$(TRAIN_THREE) Slide2048 --out $(AGENT_RUNS)/slide2048

agents: agent-runs ## Train each preset on three seeds; print the docs' table and draw their curves
	$(PYTHON) tools/report_agents.py $(AGENT_RUNS) docs/images/learning-curves.png

pretrained: agent-runs ## Retrain the agents that ship in the package
	$(PYTHON) tools/ship_agents.py $(AGENT_RUNS) agents/pretrained
