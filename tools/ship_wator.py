"""Train the network of Wa-Tor's solver `learned`, and write the file that ships.

Usage: ship_wator.py FILE.npz [MOVES]

It learns from its own play, by PPO. The critic, which does not ship, is also told the sizes of the two
populations. The sea costs more than the networks do, so several players share each sea.
"""

import sys
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import log_softmax

from pargym.agents.networks.muon import Muon
from pargym.compiling.bits import has_bit
from pargym.compiling.decorators import inline, kernel
from pargym.envs.batch import Batch
from pargym.envs.wator import rules, sea
from pargym.envs.wator.game import WaTor
from pargym.envs.wator.sea import ENERGY, FISH, KIND, PLAYER, SHARK, STAY, WATER
from pargym.randomness.seeds import TRAINING_SEED
from pargym.randomness.streams import random_below
from pargym.solvers.wator.network import INPUTS, VIEWS, MoveNetwork, first_layer, list_inputs, search_bonuses
from pargym.types import Array, Record, signed

MOVES = 130_000_000
SEAS, PLAYERS, STEPS_A_ROUND = 256, 3, 48
SHORT_STEPS, WHOLE_ONE_IN = 56, 6  # most episodes stop after the first famine, since a feast teaches little
UNITS = 192, 48
DISCOUNT, LAMBDA = 0.95, 0.5
STARVING = -60  # a reward, which stands for the fish never eaten
BATCH, LEARNING_RATE, ENTROPY_BONUS, CLIP = 3072, 8e-4, 0.03, 0.2
COUNT_LEVELS = 32  # of each population, for the critic

# The critic's views leave its own inputs as they are.
_VIEWS = np.hstack([VIEWS, np.tile(np.arange(INPUTS, INPUTS + 2 * COUNT_LEVELS, dtype=np.uint16), (8, 1))])
_TYPICAL_VALUE = 10
_DEAD = -1
_ILLEGAL = -1000.0  # a move's score


@inline
def _act(config: Record, cells: Array, here: int, action: int) -> tuple[int, int]:
    """A player's new cell and its reward. Another player may have taken the cell that it chose."""
    if not has_bit(rules.legal_at(config, cells, here), action):
        action = STAY
    there, ate = rules.player_acts(config, cells, here, action, SHARK + sea.ACTED, config.player_max_energy)
    if cells[ENERGY, there] == 0:
        cells[KIND, there] = WATER
        return _DEAD, STARVING
    return signed(there), int(ate)


@inline
def _begin(config: Record, cells: Array, slot: Record, players: Array) -> None:
    slot.steps = (config.max_steps - SHORT_STEPS) * (random_below(slot, WHOLE_ONE_IN) > 0)
    rules.fill(config, cells, slot)
    for k in range(PLAYERS):
        players[k] = random_below(slot, cells.shape[1] // PLAYERS) * PLAYERS + k  # so no two share a cell
        sea.put(config, cells, players[k], PLAYER)


@kernel(allocates=False)
def _advance(
    configs: Array,
    seas: Array,
    slots: Array,
    players: Array,
    actions: Array,
    compact: Array,
    counts: Array,
    outcomes: Array,
) -> None:
    """A step of each sea. `outcomes` gets each player's reward, whether it lives, and whether time is up."""
    config = configs[0]
    for i in range(len(seas)):
        cells, slot, first = seas[i], slots[i], i * PLAYERS
        slot.steps += 1
        for k in range(first, first + PLAYERS):
            reward = 0
            if players[k] != _DEAD:
                players[k], reward = _act(config, cells, players[k], actions[k])
            outcomes[0, k] = reward
            outcomes[1, k] = players[k] != _DEAD
            outcomes[2, k] = slot.steps >= config.max_steps
        sea.take_turn(config, cells, slot, SHARK)
        sea.take_turn(config, cells, slot, FISH)
        if slot.steps >= config.max_steps:
            _begin(config, cells, slot, players[first:])
        for k in range(first, first + PLAYERS):
            if players[k] != _DEAD:
                rules.observe_at(config, cells, players[k], compact[k])
        counts[i, 0], counts[i, 1] = sea.census(cells)


@kernel(allocates=False)
def _add_first_gradient(gradient: Array, lists: Array, rows: Array, views: Array, errors: Array) -> None:
    for i in range(len(rows)):
        inputs, error = lists[rows[i]], errors[i]
        for k in range(1, inputs[0] + 1):
            target = gradient[_VIEWS[views[i], inputs[k]]]
            for unit in range(len(error)):
                target[unit] += error[unit]


class Learner:
    """A network with its optimiser."""

    def __init__(self, random: np.random.Generator, inputs: int, last_spread: float) -> None:
        shapes, spreads = [(inputs, UNITS[0]), UNITS, UNITS[1:], UNITS[1:]], [0.1, 0.12, 0.1, last_spread]
        drawn = (random.normal(0, spread, shape) for shape, spread in zip(shapes, spreads, strict=True))
        self.network = MoveNetwork(*(weights.astype(np.float32) for weights in drawn))
        # They share the arrays' memory. As a matrix, the last layer is the one that Muon leaves to Adam.
        self._tensors = [*map(torch.from_numpy, (*self.network[:-1], self.network.last[None]))]
        self._optimizer = Muon(self._tensors, weight_decay=0, fused=True)

    def forward(self, lists: Array, rows: Array, views: Array) -> Array:
        first = np.empty((len(rows), UNITS[0]), np.float32)
        first_layer(self.network.first, _VIEWS, lists, rows, views, first)
        second = np.maximum(first @ self.network.second + self.network.second_bias, 0)
        self._last_pass = lists, rows, views, first, second
        return second @ self.network.last

    def descend(self, slopes: Array, rate: float) -> None:
        """`slopes` are those of the loss, against each output of the last `forward`."""
        (lists, rows, views, first, second), network = self._last_pass, self.network
        slopes = slopes.astype(np.float32)
        at_second = np.outer(slopes, network.last) * (second > 0)
        at_first, of_first = at_second @ network.second.T * (first > 0), np.zeros_like(network.first)
        _add_first_gradient(of_first, lists, rows, views, at_first)
        gradients = of_first, first.T @ at_second, at_second.sum(axis=0), slopes @ second
        for weights, gradient in zip(self._tensors, gradients, strict=True):
            weights.grad = torch.from_numpy(gradient).view_as(weights)
        self._optimizer.param_groups[0]["lr"] = rate
        self._optimizer.step()


class Round(NamedTuple):
    """A row for each move of a living player."""

    lists: Array
    critics_lists: Array
    masks: Array
    bonuses: Array
    moves: Array
    log_chances: Array
    advantages: Array
    targets: Array
    rewards: Array


class Trainer:
    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.actor = Learner(self.random, INPUTS, 0.02)
        self.critic = Learner(self.random, _VIEWS.shape[1], 0.2)
        self.batch = Batch(WaTor(observation="compact"), SEAS)
        self.compact = self.batch.reset(TRAINING_SEED).compact.repeat(PLAYERS, axis=0)
        self.players, self.counts = np.full(SEAS * PLAYERS, _DEAD), np.zeros((SEAS, 2), np.int64)
        self.batch.slots["steps"] = self.random.integers(200, size=SEAS)  # so that they begin at all times

    def log_chances(self, lists: Array, rows: Array, masks: Array, bonuses: Array) -> Array:
        which, moves = masks.nonzero()
        mirrored = self.random.integers(2, size=len(rows))[which]
        scores = np.full(masks.shape, _ILLEGAL)
        scores[masks] = self.actor.forward(lists, rows[which], 2 * moves + mirrored)
        return log_softmax(scores + bonuses, axis=1)

    def values(self, lists: Array, rows: Array) -> Array:
        return _TYPICAL_VALUE + self.critic.forward(lists, rows, self.random.integers(8, size=len(rows)))

    def look(self) -> tuple[Array, Array, Array]:
        """Every player's inputs to the actor and to the critic, and its value."""
        lists = list_inputs(self.compact)
        levels = (
            (4.2 * np.log1p(self.counts)).astype(np.uint16) + INPUTS + np.array([0, COUNT_LEVELS], np.uint16)
        )
        critics = np.hstack([lists[:, :1] + 2, levels.repeat(PLAYERS, axis=0), lists[:, 1:]])
        return lists, critics, self.values(critics, np.arange(len(lists)))

    def play(self) -> Round:
        steps, batch, everyone = [], self.batch, np.arange(len(self.players))
        seen = self.look()
        for _ in range(STEPS_A_ROUND):
            (lists, critics, values), masks = seen, batch.game.masks(self.compact)[:, :STAY] != 0
            masks[:, 0] |= ~masks.any(axis=1)  # a player that is shut in tries to go up
            bonuses = search_bonuses(self.compact)
            log_chances = self.log_chances(lists, everyone, masks, bonuses)
            moves = (log_chances + self.random.gumbel(size=masks.shape)).argmax(axis=1)
            outcomes, alive = np.empty((3, len(moves))), self.players != _DEAD
            state = batch.game.config, batch.cells, batch.slots, self.players
            _advance(*state, moves, self.compact, self.counts, outcomes)
            seen, (rewards, lives, is_cut) = self.look(), outcomes
            errors = (rewards + DISCOUNT * lives * seen[-1] - values) * (1 - is_cut)
            made = Round(
                lists, critics, masks, bonuses, moves, log_chances[everyone, moves], errors, values, rewards
            )
            steps.append((made, lives * (1 - is_cut), alive))
        later = np.zeros(len(everyone))
        for made, goes_on, _ in reversed(steps):
            later = made.advantages[:] = made.advantages + DISCOUNT * LAMBDA * goes_on * later
            made.targets[:] += later
        alive = np.concatenate([step[-1] for step in steps])
        return Round(*(np.concatenate(column)[alive] for column in zip(*(s[0] for s in steps), strict=True)))

    def learn(self, played: Round, rows: Array, left: float) -> None:
        """`left` is the share of the training that is still to come."""
        self.critic.descend(
            self.values(played.critics_lists, rows) - played.targets[rows], 2 * LEARNING_RATE * left
        )

        masks, is_made = played.masks[rows], played.moves[rows, None] == np.arange(STAY)
        log_chances = self.log_chances(played.lists, rows, masks, played.bonuses[rows])
        chances, ratios = np.exp(log_chances), np.exp(log_chances[is_made] - played.log_chances[rows])
        advantages = played.advantages[rows] - played.advantages[rows].mean()
        pulls = advantages / advantages.std() * ratios * (np.sign(advantages) * (ratios - 1) < CLIP)
        surprises = log_chances - (chances * log_chances).sum(axis=1, keepdims=True)
        slopes = pulls[:, None] * (chances - is_made) + ENTROPY_BONUS * left * chances * surprises
        self.actor.descend(slopes[masks], LEARNING_RATE * left)


def main(path: str, moves: str = str(MOVES)) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # the optimiser's averages for idle units would slow the processor
    trainer, rounds, earned = Trainer(), int(moves) // (SEAS * PLAYERS * STEPS_A_ROUND), []
    for done in range(1, rounds + 1):
        played = trainer.play()
        order = trainer.random.permutation(len(played.moves))
        for rows in np.array_split(order, len(order) // BATCH + 1):
            trainer.learn(played, rows, 1 - done / rounds)
        earned.append(played.rewards.mean())
        if 10 * done % rounds < 10:
            print(f"{done / rounds:.0%}: a reward of {np.mean(earned):.4f} a move", flush=True)
            earned = []
            np.savez(path, **trainer.actor.network._asdict())


if __name__ == "__main__":
    main(*sys.argv[1:])
