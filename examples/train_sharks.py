"""Train all of Wa-Tor's sharks at once, with one shared actor-critic.

Sharks are born and die, so each step is a batch with a row for each shark that acted.
It needs `pip install ".[pettingzoo]" torch`.
"""

import argparse
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import flatdim
from torch import nn

from pargym.envs.wator import parallel_env

DISCOUNT = 0.9


def network(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, outputs))


def rows(by_shark: Mapping[str, Any], sharks: list[str]) -> torch.Tensor:
    return torch.tensor(np.array([by_shark[shark] for shark in sharks]), dtype=torch.float32)


def train(episodes: int) -> nn.Module:
    """Returns the actor, which gives a logit for each action."""
    env = parallel_env(view_radius=1)
    inputs = flatdim(env.observation_space("shark_0"))
    actor, critic = network(inputs, 5), network(inputs, 1)
    optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], lr=3e-3)

    for episode in range(episodes):
        observations, infos = env.reset(seed=episode)
        while acting := env.agents:
            seen = rows(observations, acting)
            masks = rows({shark: info["action_mask"] for shark, info in infos.items()}, acting)
            choice = torch.distributions.Categorical(logits=actor(seen).masked_fill(masks == 0, -1e9))
            actions = choice.sample()
            observations, rewards, died, _, infos = env.step(dict(zip(acting, actions.tolist(), strict=True)))

            # The error is how much better the step went than the critic expected.
            future = critic(rows(observations, acting))[:, 0].detach() * (1 - rows(died, acting))
            error = rows(rewards, acting) + DISCOUNT * future - critic(seen)[:, 0]
            optimizer.zero_grad()
            (error**2 - choice.log_prob(actions) * error.detach()).mean().backward()
            optimizer.step()
        print(f"episode {episode}: {sum(info['is_success'] for info in infos.values())} sharks survived")
    return actor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=10)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    train(args.episodes)


if __name__ == "__main__":
    main()
