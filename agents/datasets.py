"""A policy's episodes as a Minari dataset."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import gymnasium as gym
import numpy as np

from pargym.agents import dataset_storage
from pargym.agents.dataset_storage import DATA, EpisodeBuffer, MinariDataset
from pargym.agents.policy_lookup import resolve
from pargym.envs.game import MAX_STEP_LIMIT, Game
from pargym.envs.sources.source import plain_game
from pargym.errors import UsageError, fraction, integer
from pargym.policies.player import Player, StepContext
from pargym.policies.solver import SolverPlayer
from pargym.progress import progress
from pargym.randomness import streams
from pargym.randomness.seeds import DATASET_SEED
from pargym.rollouts.batch_rollout import side_by_side
from pargym.rollouts.episodes import play
from pargym.rollouts.scale import Scale
from pargym.solvers import is_quick, make_solver, par_name
from pargym.solvers.base import Random
from pargym.types import Array
from pargym.version import VERSION

__all__ = ["write_dataset"]

FORMAT = 1
MAX_EPISODES = 1_000_000
REFERENCE_EPISODES = 100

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
    game = plain_game(
        env, env_kwargs, "give its id and options, or record the env with Minari's DataCollector"
    )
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
    # Other libraries put a TimeLimit of the spec's around the recovered env.
    spec = gym.make(game.id, max_episode_steps=game.max_steps or MAX_STEP_LIMIT, **game.options()).spec
    if epsilon:
        player = _EpsilonGreedy(
            player.name, player, player.encoding, wrappers=player.wrappers, epsilon=epsilon
        )
    folder = dataset_storage.store(dataset_id, spec, _episodes(game, player, seeds), metadata)

    par = par_name(game)
    if par and reference_scores is None and not (is_quick(par, game) and is_quick(Random.name, game)):
        warnings.warn(
            f"{dataset_id} has no reference scores, since {par} takes minutes at this size; "
            "--reference-scores plays it all the same",
            stacklevel=2,
        )
    elif par and (reference_scores is None or reference_scores):
        try:
            dataset_storage.add_metadata(folder, _reference_scores(game, par))
        except KeyboardInterrupt:
            warnings.warn(f"{dataset_id} is stored, but without its reference scores", stacklevel=2)
            raise
    return MinariDataset(folder / DATA)


@dataclass(frozen=True, eq=False, kw_only=True)
class _EpsilonGreedy(Player):
    """Its `policy` is another player. The slips follow from the seed and the step alone."""

    epsilon: float

    @property
    def plays_alone(self) -> bool:
        return self.policy.plays_alone

    def act(self, now: StepContext) -> Array:
        with self.policy.playing(now):
            actions = self.policy.act(now)
        coins = streams.hashed(now.seeds[now.live], _NOISE_SALT + now.step)
        slips = Random.among(now.masks(now.live), streams.hashed(coins))  # type: ignore[arg-type]
        return np.where(coins / streams.SEED_LIMIT < self.epsilon, slips, actions)


def _episodes(game: Game, player: Player, seeds: Array) -> Iterator[EpisodeBuffer]:
    env, size = gym.make(game.id, **game.options()).unwrapped, side_by_side(game)
    with progress("Writing", len(seeds)) as bar:
        for first in range(0, len(seeds), size):
            played = play(game, player, seeds[first : first + size], trace=True)
            actions = np.split(played.trace["actions"], np.cumsum(played.lengths)[:-1])
            for seed, own in zip(played.seeds.tolist(), actions, strict=True):
                yield _replayed(env, seed, own)
                bar.advance()


def _replayed(env: gym.Env[Any, Any], seed: int, actions: Array) -> EpisodeBuffer:
    """What the env itself returns for these actions, which is what a reader of the dataset will expect."""
    start, first_info = env.reset(seed=seed)
    observations, *columns, infos = zip(*map(env.step, actions.tolist()), strict=True)
    steps: Any = dict(zip(("rewards", "terminations", "truncations"), map(np.array, columns), strict=True))
    return EpisodeBuffer(
        seed=seed,
        observations=np.array([start, *observations]),
        actions=actions,
        infos={key: np.array([info[key] for info in (first_info, *infos)]) for key in first_info},
        **steps,
    )


def _reference_scores(game: Game, par: str) -> dict[str, float]:
    """The ends of the scale of `minari.get_normalized_score`. The seeds are the same for every dataset."""
    seeds, means = streams.consecutive_seeds(DATASET_SEED, REFERENCE_EPISODES), {}
    for name in (Random.name, par):
        with progress(f"Reference score of {name}", len(seeds)) as bar:
            player = SolverPlayer.of(make_solver(name, game))
            means[name] = fmean(play(game, player, seeds, on_progress=bar.advance).returns)
    if (scale := Scale.of(means)) is None:
        return {}
    return {
        "ref_min_score": scale.random,
        "ref_max_score": scale.par,
        "num_episodes_average_score": len(seeds),
    }
