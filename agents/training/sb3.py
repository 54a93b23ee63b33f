"""Stable-Baselines3's algorithms as learners."""

import inspect
import io
import json
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.utils import ConstantSchedule, get_device
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from pargym.agents.agent import Kind
from pargym.agents.networks.agent import NetworkAgent
from pargym.agents.networks.muon import Muon
from pargym.agents.networks.policies import MaskablePPOPolicy, MaskedDQNPolicy, Network, PPOPolicy
from pargym.agents.storage.checkpoints import MODEL, WEIGHTS
from pargym.agents.storage.runs import reading
from pargym.agents.training.collecting import Collector
from pargym.agents.training.concat_vec_env import ConcatVecEnv
from pargym.agents.training.learners import BaseSetup, DivergedError, Learner, LearnResult, Setup
from pargym.agents.training.torch_state import Isolated, TorchState
from pargym.agents.vec_env import make_vec_env
from pargym.envs.base_batch import BaseBatch
from pargym.envs.batch import Batch
from pargym.envs.game import Game
from pargym.errors import invalid
from pargym.randomness.streams import hashed
from pargym.types import Array

NORMALIZATION = "normalization.json"
_STATISTICS = ("mean", "var", "count")
_CHECKED_ENVS = 32  # a weight that is not finite shows in any of them


def check_device(device: str) -> None:
    try:
        torch.zeros(1, device=device).cpu()
    except Exception as error:  # torch raises four kinds, by the device and the build
        raise invalid("device", device, "one that this torch can use, such as 'cpu'") from error


@contextmanager
def learning(
    kind: type["_SB3Learner"], setup: BaseSetup, steps: int, checkpoint: Path | None
) -> Iterator[Learner]:
    # Not through the model's own seed, which would give the envs seed + i.
    state = TorchState(_seed(setup, steps), setup.threads or 1, get_device(setup.device or "cpu"))
    with state.in_use():
        learner = kind(setup, steps, checkpoint)
    yield Isolated(learner, state)


def _seed(setup: BaseSetup, steps: int) -> int:
    return int(hashed(setup.seed, steps)[0]) % 2**32


def _games(setup: Setup) -> list[tuple[Game, int]]:
    """The games that are played in training, and in how many envs each."""
    count, share = setup.hyperparams["n_envs"], setup.hyperparams["training_options_share"]
    changed = round(count * share)
    games = [(setup.game_for("training"), changed), (setup.game, count - changed)]
    return [(game, n_envs) for game, n_envs in games if n_envs]


class _SB3Learner(ABC):
    """It learns in a game. `TableLearner` replaces the methods that know of that."""

    kind: Kind

    def __init__(self, setup: Any, steps: int, checkpoint: Path | None) -> None:
        self.setup, self.params = setup, setup.hyperparams
        self.envs = self._scaled_envs()
        self.model = self._build(setup)
        self.model.action_space.seed(_seed(setup, steps))
        self.model.set_logger(Logger(folder=None, output_formats=[]))
        self.model.num_timesteps = steps
        if checkpoint is not None:
            with reading(checkpoint, "does not fit its run.json", errors=(RuntimeError,)):
                self.model.set_parameters(str(checkpoint / MODEL), device=self.model.device)
            statistics = json.loads((checkpoint / NORMALIZATION).read_text())
            for name in _STATISTICS:
                setattr(self.envs.ret_rms, name, float(statistics[name]))
        self._begin(setup.env_seeds(self.envs.num_envs, steps))
        self._compile()

    def _scaled_envs(self) -> VecNormalize:
        batches = [make_vec_env(game, n_envs=n_envs) for game, n_envs in _games(self.setup)]
        return self._scaled(ConcatVecEnv(*batches) if len(batches) > 1 else batches[0])

    def _scaled(self, envs: VecEnv) -> VecNormalize:
        params = self.params
        return VecNormalize(
            envs, norm_obs=False, norm_reward=params["normalize_reward"], gamma=params["gamma"]
        )

    def _network_settings(self) -> tuple[type, dict[str, Any]]:
        """The network's class, and its arguments beside `net_arch`."""
        game = self.setup.game
        return Network, {"env": game.id, "env_kwargs": game.options(), "encoder": self.params["encoder"]}

    def _compile(self) -> None:
        self.agent().predict(self._observations(), deterministic=True)

    def _build(self, setup: BaseSetup) -> Any:
        algorithm, policy = {
            "maskable-ppo": (MaskablePPO, MaskablePPOPolicy),
            "ppo": (PPO, PPOPolicy),
            "dqn": (DQN, MaskedDQNPolicy),
        }[setup.algo]
        arguments = inspect.signature(algorithm).parameters
        network, settings = self._network_settings()
        return algorithm(
            policy,
            self.envs,
            policy_kwargs={
                "net_arch": [],
                "features_extractor_class": network,
                "features_extractor_kwargs": settings | {"net_arch": self.params["net_arch"]},
                "optimizer_class": Muon if self.params["optimizer"] == "muon" else torch.optim.AdamW,
                "optimizer_kwargs": {"eps": 1e-5, "fused": True, "weight_decay": self.params["weight_decay"]},
            },
            device=setup.device or "cpu",
            **{name: value for name, value in self.params.items() if name in arguments},
        )

    @abstractmethod
    def _begin(self, seeds: Array) -> None:
        """Begin the first episodes."""

    @abstractmethod
    def _observations(self) -> Array:
        """Where the envs stand now, in the compact form."""

    @abstractmethod
    def _learn(self, limit: int, progress: float) -> list[float]:
        """Learn for a stretch, and give the returns of the episodes that ended."""

    def _annealed(self, name: str, progress: float) -> float:
        return self.params[name] * (1 - progress if self.params["anneal"] else 1)

    def learn(self, limit: int, progress: float) -> LearnResult:
        model, before = self.model, self.model.num_timesteps
        model.lr_schedule = ConstantSchedule(self._annealed("learning_rate", progress))
        try:
            returns = self._learn(limit, progress)
        except RuntimeError:  # among others, torch's answer when it is to sample from NaN
            self._check_finite()
            raise
        self._check_finite()
        metrics = {name: float(value) for name, value in model.logger.name_to_value.items()}
        return LearnResult(model.num_timesteps - before, returns, metrics)

    def _check_finite(self) -> None:
        network = self._network()
        with torch.no_grad():
            outputs = network(network.inputs(self._observations()[:_CHECKED_ENVS]))
        if not outputs.isfinite().all():
            raise DivergedError

    def _network(self) -> Any:
        # DQN has two networks, and the one that plays comes first.
        return next(each for each in self.model.policy.modules() if isinstance(each, BaseFeaturesExtractor))

    def agent(self) -> Any:
        return NetworkAgent(self.setup.game, self.kind, self.params["encoder"], self._network().arrays())

    def _save_agent(self, checkpoint: Path) -> None:
        self.agent().save(checkpoint / WEIGHTS)

    def save(self, checkpoint: Path) -> None:
        self._save_agent(checkpoint)
        archive = io.BytesIO()  # torch would report a full disk as an error of its own
        self.model.save(archive, exclude=["_last_obs", "_last_original_obs", "ep_info_buffer"])
        (checkpoint / MODEL).write_bytes(archive.getvalue())
        statistics = {name: float(getattr(self.envs.ret_rms, name)) for name in _STATISTICS}
        (checkpoint / NORMALIZATION).write_text(json.dumps(statistics))


class PPOLearner(_SB3Learner):
    kind = "probabilities"

    def _begin(self, seeds: Array) -> None:
        own = {name: value for name, value in self.params.items() if name in ("late_starts", "bfloat16")}
        self._collector = Collector(self.model, self.envs, self._batches(), seeds, **own)

    def _batches(self) -> list[BaseBatch]:
        return [Batch(game.replace(observation="compact"), count) for game, count in _games(self.setup)]

    def _observations(self) -> Array:
        return self._collector.compact

    def _learn(self, limit: int, progress: float) -> list[float]:
        model = self.model
        model.ent_coef = self._annealed("ent_coef", progress)
        length = min(self.params["n_steps"], -(-limit // model.n_envs))
        if length * model.n_envs % model.batch_size == 1:  # a minibatch of one has no deviation
            length += 1
        returns = self._collector.collect(length)
        model.train()
        return returns


class DQNLearner(_SB3Learner):
    kind = "values"
    STRETCH = 16  # steps of each env

    def _begin(self, seeds: Array) -> None:
        model = self.model
        self.envs.seed(seeds.tolist())
        model.learn(0, reset_num_timesteps=False)  # resets the envs
        model.ep_info_buffer = deque()  # every episode, not the last hundred
        model.learning_starts += model.num_timesteps  # the replay buffer is not saved, and has to fill again
        self._exploration = model.exploration_schedule

    def _observations(self) -> Array:
        return self.setup.game.compact(self.model._last_obs)

    def _learn(self, limit: int, progress: float) -> list[float]:
        model = self.model
        model.exploration_schedule = ConstantSchedule(self._exploration(1 - progress))
        model.learn(min(limit, self.STRETCH * model.n_envs), reset_num_timesteps=False, log_interval=None)
        return [float(model.ep_info_buffer.popleft()["r"]) for _ in range(len(model.ep_info_buffer))]
