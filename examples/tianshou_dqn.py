"""Tianshou's DQN with action masks, on the native batch. It needs `pip install tianshou`."""

import argparse
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import pargym

GAME: dict[str, Any] = {"disks": 3, "start": "random"}
ENVS = 32


class TianshouBatch:
    """A pargym batch with the calls that Tianshou's collector makes."""

    is_async = False

    def __init__(self, env_id: str, count: int, seed: int, **options: Any) -> None:
        self.envs: Any = gym.make_vec(env_id, count, autoreset_mode="Disabled", **options)
        self.envs.reset(seed=seed)
        self.action_space = [self.envs.single_action_space] * count

    def __len__(self) -> int:
        return len(self.envs)

    def reset(self, env_id: Any = slice(None)) -> tuple[Any, Any]:
        chosen = np.zeros(len(self), bool)
        chosen[env_id] = True
        observations, infos = self.envs.reset(options={"reset_mask": chosen})
        return self.converted(observations, infos, env_id)

    def step(self, actions: Any, env_id: Any) -> tuple[Any, ...]:
        if len(env_id) != len(self):
            raise ValueError("a batch steps all its envs together, so collect steps and not episodes")
        observations, *outcomes, infos = self.envs.step(actions)
        seen, info = self.converted(observations, infos, env_id)
        return seen, *outcomes, info

    def converted(self, observations: Any, infos: Any, env_id: Any) -> tuple[Any, Any]:
        """Tianshou looks for the masks beside the observations, and wants a dict for each env."""
        dicts = np.array([{"illegal": illegal} for illegal in infos["illegal"][env_id]])
        return Batch(obs=observations[env_id], mask=infos["action_mask"][env_id]), dicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=40_000)
    args = parser.parse_args()
    torch.manual_seed(0)
    np.random.seed(0)  # noqa: NPY002  (Tianshou explores with NumPy's global generator)

    batch: Any = TianshouBatch("Hanoi-v0", ENVS, seed=0, **GAME)
    inputs, actions = batch.envs.single_observation_space, batch.envs.single_action_space
    network = Net(state_shape=inputs.shape, action_shape=actions.n, hidden_sizes=[64, 64])
    policy = DiscreteQLearningPolicy(model=network, action_space=actions, eps_training=0.3)
    dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=3e-3), gamma=0.9, target_update_freq=50)
    buffer = VectorReplayBuffer(args.steps, ENVS)
    dqn.run_training(
        OffPolicyTrainerParams(
            training_collector=Collector(dqn, batch, buffer, exploration_noise=True),
            max_epochs=1,
            epoch_num_steps=args.steps,
            collection_step_num_env_steps=4 * ENVS,
            update_step_num_gradient_steps_per_sample=1 / ENVS,
            batch_size=128,
            show_progress=False,
        )
    )
    print(f"{buffer.info.illegal.sum()} illegal moves in training")

    def tianshou(observation: Any, info: dict[str, Any]) -> Any:
        return policy(Batch(obs=Batch(obs=observation[None], mask=info["action_mask"][None]), info={})).act[0]

    print(pargym.compare("Hanoi-v0", [tianshou], episodes="all", env_kwargs=GAME))


if __name__ == "__main__":
    main()
