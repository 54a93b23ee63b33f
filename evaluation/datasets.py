"""A policy's episodes as a Minari dataset."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium as gym
import numpy as np

from pargym import streams
from pargym.envs.engine import TERMINATED, TRUNCATED
from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.errors import UsageError, fraction, integer, refusal, require
from pargym.evaluation.policies import resolve
from pargym.hints import Array
from pargym.progress import progress
from pargym.rollouts.episodes import play
from pargym.rollouts.given_env import check_given_env
from pargym.rollouts.player import Player
from pargym.rollouts.rollout import Rollout, side_by_side
from pargym.rollouts.seeds import DATASET_SEED
from pargym.solvers import make_solver, par_name
from pargym.solvers.base import Random
from pargym.version import VERSION

require("minari", "minari")

import minari  # noqa: E402
from minari.data_collector import EpisodeBuffer  # noqa: E402
from minari.dataset.minari_dataset import parse_dataset_id  # noqa: E402
from minari.dataset.minari_storage import MinariStorage  # noqa: E402
from minari.namespace import create_namespace, list_local_namespaces  # noqa: E402
from minari.storage import get_dataset_path  # noqa: E402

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
) -> minari.MinariDataset:
    """Store the policy's episodes on `seed`, `seed + 1`, ... among the local Minari datasets.

    With chance `epsilon`, a step takes a random legal action instead of the policy's.
    """
    check_given_env(env)
    game = make_game(env, env_kwargs)
    seeds = streams.consecutive_seeds(seed, integer("episodes", episodes, 1, MAX_EPISODES))
    epsilon = fraction("epsilon", epsilon)
    namespace, folder = _vacant_place(dataset_id)
    player = resolve(policy, game)

    # Minari does not look into hidden folders, so the dataset appears whole or not at all.
    with TemporaryDirectory(prefix=".partial-", dir=get_dataset_path()) as hidden:
        staged = Path(hidden, "dataset")
        staged.mkdir()
        storage = MinariStorage.new(staged / "data", env_spec=gym.make(game.id, **game.options()).spec)
        storage.update_episodes(_episodes(game, player, seeds, epsilon))
        storage.update_metadata(
            {
                "dataset_id": dataset_id,
                "minari_version": minari.__version__,
                "pargym_format": FORMAT,
                "pargym_version": VERSION,
                "algorithm_name": player.name,
                "epsilon": epsilon,
                "description": f"{game.id} played by {player.name} with epsilon {epsilon}, from seed {seed}.",
                **_reference_scores(game, streams.consecutive_seeds(seed, REFERENCE_EPISODES)),
            }
        )
        _vacant_place(dataset_id)
        if namespace and namespace not in list_local_namespaces():
            create_namespace(namespace)
        staged.rename(folder)
    return minari.load_dataset(dataset_id)


def _vacant_place(dataset_id: str) -> tuple[str | None, Path]:
    """The id's namespace and folder."""
    try:
        namespace, _, _ = parse_dataset_id(dataset_id)
    except (ValueError, TypeError):
        allowed = "NAME-vN or NAMESPACE/NAME-vN, such as hanoi/optimal-v0"
        raise refusal("the dataset's id", dataset_id, allowed) from None
    folder = get_dataset_path(dataset_id)
    if folder.exists():
        raise UsageError(f"{dataset_id} already exists; use another id, or run: minari delete {dataset_id}")
    return namespace, folder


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


def _reference_scores(game: Game, seeds: Array) -> dict[str, float]:
    """The ends of the scale of `minari.get_normalized_score`. A game without a par has none."""
    par = par_name(game)
    if par is None:
        return {}
    with progress("Playing random and par", 2 * len(seeds)) as bar:
        low, high = (
            float(play(game, resolve(name, game), seeds, on_ended=bar.advance).returns.mean())
            for name in (Random.name, par)
        )
    if low == high:  # no scale, and Minari would divide by 0
        return {}
    return {"ref_min_score": low, "ref_max_score": high, "num_episodes_average_score": len(seeds)}
