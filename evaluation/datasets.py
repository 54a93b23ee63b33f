"""A policy's episodes as a Minari dataset."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from pargym.envs.engine import TERMINATED, TRUNCATED
from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.errors import UsageError, fraction, integer
from pargym.evaluation import dataset_storage
from pargym.evaluation.dataset_storage import DATA, EpisodeBuffer, MinariDataset
from pargym.evaluation.policies import resolve
from pargym.policies.player import Player
from pargym.progress import progress
from pargym.randomness import streams
from pargym.randomness.seeds import DATASET_SEED
from pargym.rollouts.episodes import play
from pargym.rollouts.given_env import check_given_env
from pargym.rollouts.rollout import Rollout, side_by_side
from pargym.solvers import is_quick, make_solver, par_name
from pargym.solvers.base import Random
from pargym.types import Array
from pargym.version import VERSION

__all__ = ["write_dataset"]

FORMAT = 1
MAX_EPISODES = 1_000_000
REFERENCE_EPISODES = 100

_REFERENCE_BATCHES = 20
_NOISE_SALT = 2**63  # past any step, which is what salts a solver's own draws


def write_dataset(
    env: Any,
    policy: Any,
    dataset_id: str,
    *,
    episodes: int = 100,
    seed: int = DATASET_SEED,
    epsilon: float = 0.0,
    env_kwargs: Mapping[str, Any] | None = None,
    reference_scores: bool | None = None,
) -> MinariDataset:
    """Store a policy's episodes among the local Minari datasets.

    Args:
        env: A game's id, or an env whose options are used.
        policy: Any one policy that `compare` takes.
        dataset_id: `"NAME-vN"` or `"NAMESPACE/NAME-vN"`. It must be new.
        episodes: How many to play.
        seed: The first episode's. The others follow on `seed + 1`, `seed + 2`, ...
        epsilon: The chance that a step takes a random legal action instead of the policy's.
        env_kwargs: The game's options. Its `observation` is the form that is stored.
        reference_scores: Whether to play `random` and par for `minari.get_normalized_score`. By default
            they are played unless that takes minutes. The episodes are safely stored first.

    Returns:
        The dataset, as `minari.load_dataset` gives it.

    Raises:
        UsageError: An argument is wrong, the id is taken, or the policy failed.
        OSError: There is no room for the dataset.
    """
    check_given_env(env)
    game = make_game(env, env_kwargs)
    seeds = streams.consecutive_seeds(seed, integer("episodes", episodes, 1, MAX_EPISODES))
    epsilon = fraction("epsilon", epsilon)
    dataset_storage.vacant_folder(dataset_id)
    player = resolve(policy, game)
    if player.talks:
        raise UsageError(
            "a dataset has no action for an unreadable reply; record a language model with compare(trace=)"
        )
    metadata = {
        "pargym_format": FORMAT,
        "pargym_version": VERSION,
        "algorithm_name": player.name,
        "epsilon": epsilon,
        "description": f"{game.id} played by {player.name} with epsilon {epsilon}, from seed {seed}.",
    }
    spec = gym.make(game.id, **game.options()).spec
    folder = dataset_storage.store(dataset_id, spec, _episodes(game, player, seeds, epsilon), metadata)

    par = par_name(game)
    if par and reference_scores is None and not (is_quick(par, game) and is_quick(Random.name, game)):
        warnings.warn(
            f"{dataset_id} has no reference scores, since {par} takes minutes at this size; "
            "--reference-scores plays it all the same",
            stacklevel=2,
        )
    elif par and (reference_scores is None or reference_scores):
        try:
            dataset_storage.add_metadata(folder, _reference_scores(game, par, seed))
        except KeyboardInterrupt:
            warnings.warn(f"{dataset_id} is stored, but without its reference scores", stacklevel=2)
            raise
    return MinariDataset(folder / DATA)


def _episodes(game: Game, player: Player, seeds: Array, epsilon: float) -> Iterator[EpisodeBuffer]:
    size = side_by_side(game)
    with progress("Writing", len(seeds)) as bar:
        for first in range(0, len(seeds), size):
            rollout = Rollout(game, player, seeds[first : first + size])
            for seed, columns in zip(rollout.seeds.tolist(), _recorded(rollout, epsilon), strict=True):
                yield _buffer(game, seed, columns)
                bar.advance()


def _recorded(rollout: Rollout, epsilon: float) -> Iterator[dict[str, Array]]:
    """Each episode as columns, with a row for its reset and one for each step."""

    def rows(episodes: Array, actions: Array) -> dict[str, Array]:
        outputs = rollout.outputs
        columns = rollout.batch.infos(outputs) | {
            "compact": outputs.compact,
            "rewards": outputs.rewards,
            "terminations": outputs.flags[TERMINATED],
            "truncations": outputs.flags[TRUNCATED],
        }
        return {"episode": episodes, "actions": actions} | {k: v[episodes] for k, v in columns.items()}

    steps = [rows(rollout.live, np.zeros_like(rollout.live))]
    while len(live := rollout.live):
        actions = _with_noise(rollout, rollout.decide(), epsilon)
        rollout.apply(actions)
        steps.append(rows(live, actions))
    table = {name: np.concatenate([step[name] for step in steps]) for name in steps[0]}
    owners = table.pop("episode")
    for own in np.split(np.argsort(owners, kind="stable"), np.cumsum(np.bincount(owners))[:-1]):
        yield {name: column[own] for name, column in table.items()}


def _with_noise(rollout: Rollout, actions: Array, epsilon: float) -> Array:
    """The draws follow from the seed and the step alone, and are neither the env's nor the policy's."""
    if not epsilon:
        return actions
    coins = streams.hashed(rollout.seeds[rollout.live], _NOISE_SALT + rollout.step)
    random = make_solver(Random.name, rollout.game)
    slips = random.choose(rollout.outputs.compact[rollout.live], streams.hashed(coins))
    return np.where(coins / streams.SEED_LIMIT < epsilon, slips, actions)


def _buffer(game: Game, seed: int, columns: dict[str, Any]) -> EpisodeBuffer:
    compact = columns.pop("compact")
    steps = {name: columns.pop(name)[1:] for name in ("actions", "rewards", "terminations", "truncations")}
    observations = game.encode(compact, game.observation)
    return EpisodeBuffer(seed=seed, observations=observations, infos=columns, **steps)


def _reference_scores(game: Game, par: str, seed: int) -> dict[str, float]:
    """The ends of the scale of `minari.get_normalized_score`."""
    seeds = streams.consecutive_seeds(seed, REFERENCE_EPISODES)
    low, high = (_mean_return(game, name, seeds) for name in (Random.name, par))
    if high <= low:  # no scale
        return {}
    return {"ref_min_score": low, "ref_max_score": high, "num_episodes_average_score": len(seeds)}


def _mean_return(game: Game, solver: str, seeds: Array) -> float:
    """In small batches, since episodes that are played side by side all end late."""
    player, batches = resolve(solver, game), np.array_split(seeds, _REFERENCE_BATCHES)
    with progress(f"Reference score of {solver}", len(seeds)) as bar:
        returns = [play(game, player, batch, on_ended=bar.advance).returns for batch in batches]
    return float(np.concatenate(returns).mean())
