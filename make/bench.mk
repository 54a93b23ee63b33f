PEERS := $(VENV)-peers

.PHONY: bench bench-peers pars

bench: install ## Time every speed target (about two minutes, on an idle machine)
	$(PARGYM) bench --full --json docs/data/bench.json

$(PEERS)/.installed: tools/peers.txt pyproject.toml
	python3 -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --editable . --requirement tools/peers.txt
	@touch $@

bench-peers: $(PEERS)/.installed ## Time 2048 beside Pgx, Jumanji and EnvPool, in a venv of their own
	$(PEERS)/bin/python tools/bench_peers.py docs/data/peers.json docs/images/speed.png

pars: install ## Print the table of pars (about five minutes)
	$(PYTHON) tools/pars.py
