"""The 8-puzzle for pargym. The parts are named by strings, so that `import pargym` stays quick."""

import pargym

pargym.register(
    "Puzzle8-v0",
    "pargym_puzzle8.game:Puzzle8",
    solvers=["pargym_puzzle8.solver:Optimal"],
    view="pargym_puzzle8.view:View",
)
