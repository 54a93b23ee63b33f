"""Checks that a game's rules agree with each other, and with what its class says of them."""

import json

import numpy as np
from scipy.stats import chisquare

from pargym.envs.batch import Batch
from pargym.evaluation.conformance.random_play import RandomPlay, expect

_MOST_STARTS = 1_000_000
_RESETS = 4000
_BINS = 20
_CHANCE_OF_FALSE_ALARM = 1e-6
_EDITS = 300


def options_can_be_stored(sample: RandomPlay) -> None:
    game = sample.game
    again = game.from_options(json.loads(json.dumps(game.options())))
    expect(again == game, "the options change when they are saved as JSON and read again")
    expect(len(set(game.action_names)) == game.n_actions, "two actions have the same name")


def observations_are_within_their_levels(sample: RandomPlay) -> None:
    compact = sample.seen.compact
    outside = ((compact < 0) | (compact >= sample.game.levels)).any(axis=1)
    expect(not outside.any(), f"an observation is outside its levels: {compact[outside.argmax()].tolist()}")


def masks_follow_from_the_observation(sample: RandomPlay) -> None:
    seen = sample.seen
    legal = seen.slots["legal"].astype(np.uint32).astype(np.int64)
    running = legal[~seen.slots["terminated"]]
    expect(running.all(), "update_status left no legal action in a game that is not over")
    expect(not (running >> sample.game.n_actions).any(), "slot.legal holds an action that has no name")
    differ = (sample.game.masks(seen.compact) != seen.masks).any(axis=1)
    expect(
        not differ.any(),
        f"legal_actions and update_status disagree at {seen.compact[differ.argmax()].tolist()}; "
        "legal_actions must give slot.legal, or 0 once the game is over",
    )


def play_stays_valid(sample: RandomPlay) -> None:
    expect(np.isfinite(sample.play.rewards).all(), "step returned a reward that is not a finite number")
    for cells, slot, compact, _ in zip(*sample.seen, strict=True):
        if not sample.game.is_valid(sample.position(cells, slot)):
            expect(False, f"is_valid refuses a position that play reached: {compact.tolist()}")


def a_seed_decides_the_start(sample: RandomPlay) -> None:
    used = sample.play.after.rows(slice(-32, None))
    fresh, reused = Batch(sample.game, len(used.cells)), Batch(sample.game, len(used.cells))
    reused.cells[:], reused.slots[:] = used.cells, used.slots
    same = np.array_equal(fresh.reset(5).compact, reused.reset(5).compact)
    expect(
        same and np.array_equal(fresh.slots, reused.slots),
        "the same seed gave two different starts; reset must set every cell and scalar, and take its "
        "chance from random_below",
    )


def chance_is_as_declared(sample: RandomPlay) -> None:
    drew = (sample.play.before.slots["stream"] != sample.play.after.slots["stream"]).any()
    expect(sample.game.chance_in_play or not drew, "chance_in_play is False, but step draws a random number")


def the_listed_starts_are_those_of_reset(sample: RandomPlay) -> None:
    game = sample.game
    if game.estimated_starts() > _MOST_STARTS or (starts := game.starts()) is None:
        return
    rows = {cells.tobytes(): row for row, cells in enumerate(np.asarray(starts.cells, game.cell_type))}
    chances = np.asarray(starts.probabilities, float)
    expect(len(rows) == len(starts.cells), "starts() lists a position twice")
    expect(
        chances.shape == (len(rows),) and (chances > 0).all() and np.isclose(chances.sum(), 1),
        "starts() must give each start a probability above 0, and they must sum to 1",
    )
    batch = Batch(game, _RESETS)
    batch.reset(0)
    drawn = np.array([rows.get(cells.tobytes(), -1) for cells in batch.cells])
    expect(drawn.min() >= 0, f"starts() lacks {batch.cells[drawn.argmin()].tolist()}, which reset drew")

    # There may be more starts than resets, so neighbours in the list are counted together.
    _, bins = np.unique(((chances.cumsum() - chances / 2) * _BINS).astype(int), return_inverse=True)
    expected = np.bincount(bins, chances) / chances.sum() * _RESETS
    if len(expected) > 1:
        fit = chisquare(np.bincount(bins[drawn], minlength=len(expected)), expected).pvalue
        expect(fit > _CHANCE_OF_FALSE_ALARM, "reset does not draw with the probabilities of starts()")


def is_valid_protects_the_rules(sample: RandomPlay) -> None:
    """Users edit saved states, so whatever `is_valid` lets through must be safe to play from."""
    game, before, random = sample.game, sample.play.before, np.random.default_rng(0)
    batch = Batch(game, 1)
    values = [*range(int(game.levels.max()) + 2), np.iinfo(game.cell_type).max]
    for row in random.integers(len(before.cells), size=_EDITS):
        cells = before.cells[row].copy()
        cells.flat[random.integers(cells.size)] = random.choice(values)
        if game.is_valid(position := sample.position(cells, before.slots[row])):
            compact = batch.restore(0, position, 0, 0).compact
            expect(
                ((compact >= 0) & (compact < game.levels)).all(),
                f"is_valid accepts a position whose observation is outside its levels: {compact[0].tolist()}",
            )
            if not batch.ended:
                batch.step(random.integers(game.n_actions, size=1))


CHECKS = (
    options_can_be_stored,
    observations_are_within_their_levels,
    masks_follow_from_the_observation,
    play_stays_valid,
    a_seed_decides_the_start,
    chance_is_as_declared,
    the_listed_starts_are_those_of_reset,
    is_valid_protects_the_rules,
)
