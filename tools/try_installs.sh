#!/usr/bin/env bash
# Installs the last commit as a wheel and from git, and runs the main job with each, as a user would:
# in a new venv, from a folder outside the checkout that has envs/ and agents/ of its own.
set -euo pipefail
checkout=$(git rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

git clone --quiet "$checkout" clone
python3 -m venv venv
pip="venv/bin/python -m pip --quiet"
$pip wheel --no-deps --wheel-dir wheels ./clone

main_job() (
    mkdir -p "$1/envs" "$1/agents" && cd "$1"
    echo 'raise SystemExit("pargym imported a folder of the user")' | tee envs/__init__.py > agents/__init__.py
    pargym="$work/venv/bin/python -m pargym"
    $pargym train Hanoi --out run
    $pargym compare Hanoi run pretrained recursive random --json result.json
    $pargym watch Hanoi run recursive --record race.gif
    "$work/venv/bin/python" - <<'PYTHON'
from importlib.resources import files
from pargym import Comparison

assert Comparison.load("result.json")["run"].mean == -15
assert files("pargym").joinpath("py.typed").is_file()
PYTHON
    test -s race.gif
)

$pip install --constraint clone/constraints.txt wheels/*.whl  # without torch
venv/bin/pargym benchmark
venv/bin/pargym watch Slide2048 pretrained --explain --record game.mp4

$pip install --constraint clone/constraints.txt "$(echo wheels/*.whl)[train]"
main_job from-wheel

# The manual's env, which knows nothing of pargym. Its saved table needs none of its code.
awk '/^```python/ { copy = 1; next } copy && /^```/ { exit } copy' clone/docs/solve.md > myenv.py
venv/bin/pargym solve myenv.py:Maze --plot maze.png --save maze.npz
venv/bin/pargym train myenv.py:Maze --steps 500000 --out runs/maze
venv/bin/python -c 'import numpy; numpy.save("ana.npy", numpy.zeros((5, 5, 4)))'
venv/bin/pargym solve myenv.py:Maze runs/maze ana.npy
rm myenv.py
venv/bin/pargym solve maze.npz runs/maze

$pip uninstall --yes pargym
$pip install --constraint clone/constraints.txt "git+file://$checkout"
main_job from-git

# A game in a package of its own is found by the command, by workers and by a saved run.
$pip install ./clone/examples/puzzle8
pargym="venv/bin/pargym"
$pargym list | grep Puzzle8-v0
$pargym train Puzzle8 --seed 1 2 --jobs 2 --steps 20000 --out puzzle
$pargym compare Puzzle8 puzzle
$pargym watch Puzzle8 puzzle/seed-1 optimal --set max_steps=30 --explain --record puzzle.gif
echo "Every install works."
