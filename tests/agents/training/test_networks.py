import gymnasium as gym
import numpy as np
import pytest

from pargym.agents.encoders.symmetry import Turner
from pargym.agents.presets.base import make_encoder
from pargym.envs.lookup import make_game
from pargym.envs.slide2048 import slide


@pytest.mark.parametrize("shape", [(4, 4), (3, 3), (2, 5), (4, 3)])
def test_an_action_on_the_turned_board_is_the_same_move(shape):
    random = np.random.default_rng(0)
    turner = Turner(random.random(shape), np.arange(5) ** 2, n_actions=4)
    boards = random.integers(0, 5, (50, shape[0] * shape[1]))
    for board, turned, order in zip(boards, *turner(boards), strict=True):
        tiles, turned_tiles = (np.where(b > 0, 2**b, 0).reshape(shape) for b in (board, turned))
        for action in range(4):
            after, turned_after = slide(tiles, action)[0], slide(turned_tiles, order[action])[0]
            images = [np.rot90(side, k) for side in (np.array(after), np.array(after).T) for k in range(4)]
            sources = [np.rot90(side, k) for side in (tiles, tiles.T) for k in range(4)]
            assert any(
                np.array_equal(source, turned_tiles) and np.array_equal(image, turned_after)
                for source, image in zip(sources, images, strict=True)
            )


def test_all_eight_orientations_of_a_board_look_alike():
    board = np.array([[9, 7, 3, 1], [4, 2, 2, 0], [1, 0, 0, 0], [0, 0, 1, 0]])
    boards = np.array([np.rot90(side, k).ravel() for side in (board, board.T) for k in range(4)])
    features, order = make_encoder("tile-pairs", make_game("Slide2048"))(boards)
    assert (features == features[0]).all()
    assert len({tuple(row) for row in order}) == 8


@pytest.mark.parametrize(
    ("twin", "is_seen"), [((0, 3), True), ((1, 1), True), ((1, 3), True), ((3, 1), True), ((2, 2), False)]
)
def test_near_pairs_marks_equal_tiles_in_one_line_or_in_neighbouring_ones(twin, is_seen):
    boards = np.zeros((2, 4, 4), int)
    boards[:, 0, 0], boards[:, *twin] = 9, (9, 8)
    features, _ = make_encoder("near-pairs", make_game("Slide2048"))(boards.reshape(2, 16))
    assert features[:, -102:].sum(axis=1).tolist() == [
        is_seen,
        0,
    ]  # 120 pairs, less 18 that are further apart


def test_only_rover_and_field_tells_the_colours_of_misplaced_blocks():
    env = gym.make("pargym:BricRobo-v0", observation="compact", blocks=1)
    layouts = ({"black": (1, 1), colour: (0, 0)} for colour in ("red", "blue"))
    seen = np.array([env.reset(options={"blocks": blocks})[0] for blocks in layouts])
    for name, tells in {"rover-centred": False, "rover-and-field": True}.items():
        (red, blue), _ = make_encoder(name, make_game("BricRobo", {"blocks": 1}))(seen)
        assert (red != blue).any() == tells


def test_a_fish_in_any_direction_is_reached_by_the_same_output():
    windows = np.zeros((4, 9, 9), int)
    windows[:, 4, 4] = 2
    windows[range(4), [3, 4, 5, 4], [4, 5, 4, 3]] = 1
    observations = np.hstack([windows.reshape(4, -1), np.full((4, 2), 5)])
    features, order = make_encoder("turned-sea", make_game("WaTor"))(observations)
    assert (features == features[0]).all()
    assert len(set(order[range(4), range(4)])) == 1
    assert (order[:, 4] == 4).all()


@pytest.mark.parametrize(
    ("env_id", "encoder", "options"),
    [
        ("Hanoi-v0", "disk-runs", {"disks": 1}),
        ("Hanoi-v0", "disk-runs", {"disks": 20, "pegs": 5}),
        ("BricRobo-v0", "rover-and-field", {"field": ["YYGGRRBB"] * 5, "blocks": 4, "entry_row": 4}),
        ("WaTor-v0", "turned-sea", {"view_radius": 1, "width": 5, "height": 3}),
        ("Slide2048-v0", "tile-pairs", {"rows": 2, "cols": 6}),
        ("Slide2048-v0", "near-pairs", {"rows": 6, "cols": 3}),
    ],
)
def test_encoders_take_the_whole_space_at_any_size_and_each_row_alone(env_id, encoder, options):
    space = gym.make(f"pargym:{env_id}", observation="compact", **options).observation_space
    space.seed(0)
    observations = np.array([space.nvec - 1, *(space.sample() for _ in range(100))])
    encode = make_encoder(encoder, make_game(env_id, options))
    features, _ = encode(observations)
    assert features.shape == (101, encode.size)
    assert np.array_equal(features, np.vstack([encode(row[None])[0] for row in observations]))


def test_another_games_encoder_is_refused():
    with pytest.raises(ValueError, match="'onehot', 'disk-runs'"):
        make_encoder("tile-pairs", make_game("Hanoi"))
