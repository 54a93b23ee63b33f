import numpy as np
import plain
import pytest
from playing import make_vec

import pargym
from pargym.envs.lookup import make_game
from pargym.solvers.slide2048 import shipped
from pargym.viewer.race import Race, line_up

GAME = "Slide2048-v0"


def test_it_is_an_extra_solver_and_never_par():
    assert "learned" not in pargym.list_solvers(GAME)
    assert "learned" in pargym.list_solvers(GAME, extra=True)
    assert "learned" not in pargym.list_solvers(GAME, extra=True, env_kwargs={"rows": 3})
    assert (
        pargym.compare(GAME, ["learned", "expectimax"], episodes=1, env_kwargs={"max_steps": 5}).par
        == "expectimax"
    )


def test_even_without_search_it_is_far_above_par():
    assert pargym.compare(GAME, ["learned,depth=0"], episodes=60)["learned,depth=0"].interval[0] > 100_000


def test_its_values_are_the_sums_of_its_tuples():
    envs, weights = make_vec(GAME, 20), shipped.load_weights(shipped.FILE)
    solver, (boards, _) = pargym.make_solver("learned", GAME, depth=0), envs.reset(seed=0)
    for _ in range(500):
        boards = envs.step(solver.predict(boards)[0])[0]
    starts = np.cumsum([0] + [16 ** len(cells) for cells in shipped.TUPLES])
    for board in boards:
        for action, (after, score) in plain.legal_slides(plain.tiles(board.tolist(), 4)).items():
            grid = np.log2(np.maximum(after, 1)).astype(int)
            images = [np.rot90(side, turns).ravel() for side in (grid, grid.T) for turns in range(4)]
            total = sum(
                int(weights[start + image[cells] @ 16 ** np.arange(len(cells))])
                for image in images
                for start, cells in zip(starts, shipped.TUPLES, strict=False)
            )
            assert solver.move_values(board)[action] == score + max(0, shipped.UNIT * total)


def test_the_file_is_small_and_keeps_its_weights(tmp_path):
    assert shipped.FILE.stat().st_size <= 8_000_000
    weights = np.zeros(len(shipped.load_weights(shipped.FILE)), np.float32)
    weights[[0, 77, -1]] = 100_001, -2403, 3
    shipped.save_weights(tmp_path / "w.npz", weights)
    assert shipped.load_weights(tmp_path / "w.npz")[[0, 77, -1]].tolist() == [12_500, -300, 0]


def test_a_path_that_exists_wins_over_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "learned").mkdir()
    with pytest.raises(pargym.UsageError, match="run"):
        pargym.compare(GAME, ["learned"], episodes=1)


def test_a_move_that_gives_up_the_corner_is_a_blunder():
    game = make_game(GAME)
    board = [[8192, 4096, 2048, 1024], [64, 128, 256, 512], [4, 2, 0, 0], [0, 0, 0, 0]]
    race = Race(game, line_up({"down": lambda _: 2, "own": "learned"}, game), 0, game.parse_position(board))
    down, own = race.next_mistake(0).shots
    assert (down.turn.snapshot.steps, down.explanation.estimator, own.blunder) == (0, "learned", None)
    assert down.blunder.best_action != 2
