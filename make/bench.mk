PEERS := $(VENV)-peers

.PHONY: bench bench-peers pars ladder learned learned-wator blunders

bench: install ## Time every speed target (about five minutes, on an idle machine)
	$(PARGYM) speed --full
	$(PARGYM) speed --training
	$(PYTHON) tools/time_tables.py
	$(PYTHON) tools/time_game_table.py

$(PEERS)/.installed: tools/peers.txt pyproject.toml
	$(NEW_VENV) $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --editable . --requirement tools/peers.txt
	@touch $@

bench-peers: $(PEERS)/.installed ## Time 2048 beside Pgx, Jumanji and EnvPool, in a venv of their own
	$(PEERS)/bin/python tools/bench_peers.py build/peers.json docs/images/speed.png

pars: install ## Print the table of pars (some minutes)
	$(PYTHON) tools/pars.py

ladder: install ## Train the n-tuple agent, and print and draw 2048's ladder (about 90 minutes)
	$(PARGYM) train Slide2048 --algo ntuple --seed 1 --out runs/ntuple --resume
	$(PYTHON) tools/ladder_2048.py runs/ntuple docs/images/ladder.png

learned: install ## Train the network of 2048's solver `learned`, and replace the one that ships (15 minutes)
	$(PYTHON) tools/ship_learned.py runs/learned

learned-wator: install ## Train the network of Wa-Tor's solver `learned`, and replace the one that ships (an hour)
	$(PYTHON) tools/ship_wator.py solvers/wator/learned.npz

blunders: install ## Check 2048's blunder marks by playing them out, and print the docs' table
	$(PYTHON) tools/check_blunders.py
