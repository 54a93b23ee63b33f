"""The compiled code against the algorithms that the manual shows. The sea's turn is in test_wator.py."""

import itertools

import numpy as np
import plain
import pytest
from playing import positions

from pargym import make_solver
from pargym.envs.slide2048 import slide
from pargym.solvers.hanoi import moves
from pargym.solvers.plain.maze import GOAL, Maze
from pargym.solvers.plain.merging import slide_line
from pargym.solvers.plain.recursion import gather, move_tower

LEFT, SET_DOWN = 3, 4


@pytest.mark.parametrize("disks", range(9))
def test_moves_are_the_plain_recursion(disks):
    assert list(moves(disks, 0, 2, 1)) == move_tower(disks, 0, 2) == gather([0] * disks, 2)


def test_recursive_is_the_plain_recursion_from_every_position():
    recursive = make_solver("recursive", "Hanoi-v0", env_kwargs={"disks": 6})
    pairs = list(itertools.permutations(range(3), 2))
    for pegs in list(itertools.product(range(3), repeat=6))[:-1]:
        plan = gather(list(pegs), 2)
        assert pairs[recursive.predict(pegs)[0]] == plan[0]
        assert recursive.action_values(pegs).max() == -len(plan)


def with_all_delivered(field):
    """Random play seldom delivers every block, and so would not test the route to the goal."""
    colours, random = np.array([".RGBY".index(letter) for letter in "".join(field)]), np.random.default_rng(0)
    for _ in range(200):
        blocks = np.zeros_like(colours)
        for colour in range(1, 5):
            blocks[random.choice(np.flatnonzero(colours == colour))] = colour
        black, rover = random.choice(np.flatnonzero(blocks == 0), 2, replace=False)
        blocks[black] = 5
        yield np.array([*blocks, rover, 0])


@pytest.mark.parametrize(
    ("field", "entry_row"),
    [
        (("YYGG", "YYGG", "RRBB", "RRBB"), 2),
        (("RGBYR", "GBYRG", "BYRGB", "YRGBY", "RRGGB"), 0),
        (("RRGGBBYY",) * 8, 7),
    ],
)
def test_maze_is_the_plain_method(field, entry_row):
    options = {"blocks": 4, "field": field, "entry_row": entry_row}
    fast = make_solver("maze", "BricRobo-v0", env_kwargs=options)
    for position in [*positions("BricRobo-v0", 25, 40, **options), *with_all_delivered(field)]:
        game, start = plain.BricRobo(position, field, entry_row), (entry_row, -1)
        nodes = [*game.circles, start, GOAL]
        maze = Maze(field, start, game.blocks, nodes[position[-2]], game.load or None)
        numbers, route = maze.numbers(), maze.route()
        assert fast.distances(position).tolist() == [numbers.get(node, -1) for node in nodes]
        assert [nodes[node] for node in fast.route(position)] == (route or [])

        action = fast.predict(position)[0]
        if route is None:
            assert action == next(a for a in range(5) if game.legal(a))
        elif route:
            assert game.beside(game.rover, action) == game.nodes[nodes.index(route[0])]
        else:
            assert action == SET_DOWN


@pytest.mark.parametrize("length", range(2, 7))
def test_a_slide_is_plain_merging_on_every_line(length):
    for line in itertools.product([0, 2, 4, 8], repeat=length):
        board, score = slide([line, [0] * length], LEFT)
        assert slide_line(list(line)) == (board[0].tolist(), score)
        assert plain.slide([line], LEFT) == ((tuple(board[0]),), score)
