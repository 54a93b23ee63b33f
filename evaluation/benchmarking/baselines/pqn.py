"""PQN (arXiv 2407.04811) with action masks, in one file. Copy it, change it, and grade it:

pargym benchmark pqn:learn --save report.html

It is Q-learning with a network, and with no replay buffer or target network. Many envs, layer normalisation
and lambda-returns keep it stable.
"""

from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, flatdim, flatten
from gymnasium.vector.utils import batch_space, iterate
from torch import Tensor, nn

NUM_ENVS, NUM_STEPS = 128, 4  # one rollout
EPOCHS, MINIBATCHES = 4, 4
WIDTH, LAMBDA, MAX_GRAD_NORM = 64, 0.65, 10.0
REWARD_SIZE = 0.1  # rewards are scaled to this root mean square, so that values are near 1 in any game
FINAL_EPSILON = 0.05
EXPLORING_SHARE = 0.6  # of the steps, over which epsilon falls from 1
CURVE_POINTS = 8


class QNetwork(nn.Sequential):
    """It gives a column of values for each action."""

    def __init__(self, observations: Any, actions: Any) -> None:
        head = nn.Linear(WIDTH, actions.n)
        for weights in head.parameters():
            nn.init.zeros_(weights)  # random values would drown the small gaps between actions
        super().__init__(
            *(nn.Linear(flatdim(observations), WIDTH), nn.LayerNorm(WIDTH), nn.ReLU()),
            *(nn.Linear(WIDTH, WIDTH), nn.LayerNorm(WIDTH), nn.ReLU()),
            head,
        )
        self.space, self.first_action = observations, int(actions.start)

    def inputs(self, observations: Any) -> Tensor:
        """A flat row for each observation of a batch. What is discrete becomes one-hot."""
        if isinstance(self.space, Box):
            rows = np.reshape(observations, (len(observations), -1))
        else:
            rows = np.array(
                [flatten(self.space, each) for each in iterate(batch_space(self.space), observations)]
            )
        return torch.as_tensor(rows, dtype=torch.float32)

    @torch.no_grad()
    def best(self, observations: Any, masks: Any) -> Any:
        """The value of the best legal action, and its column."""
        return best_legal(self(self.inputs(observations)), masks)

    def predict(self, observation: Any, action_masks: Any = None, **_: Any) -> tuple[Any, None]:
        """pargym calls this with many observations at once."""
        return self.first_action + self.best(observation, action_masks).indices.numpy(), None


def best_legal(values: Tensor, masks: Any) -> Any:
    """Where there is no mask, or an empty one as at an episode's end, every action counts."""
    if masks is None:
        return values.max(-1)
    illegal = torch.as_tensor(masks) == 0
    return values.masked_fill(illegal & ~illegal.all(-1, keepdim=True), -torch.inf).max(-1)


def learn(task: Any, seed: int, rate: float = 0.003, gamma: float = 0.97) -> QNetwork:
    torch.manual_seed(seed)
    num_envs = min(NUM_ENVS, max(1, task.steps // (NUM_STEPS * CURVE_POINTS)))  # fewer for a tiny budget
    envs = task.make_vec(num_envs)
    choices = envs.single_action_space.n
    network = QNetwork(envs.single_observation_space, envs.single_action_space)
    optimizer = torch.optim.Adam(network.parameters(), rate, fused=True)
    updates = task.steps // (num_envs * NUM_STEPS)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, updates)
    observation, info = envs.reset(seed=seed)
    greedy = network.best(observation, info.get("action_mask")).indices
    ended, mean_square = torch.zeros(num_envs, dtype=torch.bool), 0.0

    for update in range(updates):
        if update % max(1, updates // CURVE_POINTS) == 0:
            task.record(network)

        # Play. The step after an episode's end only resets its env, and is left out of the learning.
        epsilon, rollout = max(FINAL_EPSILON, 1 - update / (EXPLORING_SHARE * updates)), []
        for _ in range(NUM_STEPS):
            any_legal = best_legal(torch.rand(num_envs, choices), info.get("action_mask")).indices
            action = torch.where(torch.rand(num_envs) < epsilon, any_legal, greedy)
            seen, is_move = network.inputs(observation), ~ended
            observation, reward, terminated, truncated, info = envs.step(
                network.first_action + action.numpy()
            )
            next_value, greedy = network.best(observation, info.get("action_mask"))
            ended = torch.tensor(terminated | truncated)
            step = (seen, action, reward, next_value * torch.tensor(~terminated), ended, is_move)
            rollout.append([torch.as_tensor(each) for each in step])
        observations, actions, rewards, next_values, ends, moves = map(
            torch.stack, zip(*rollout, strict=True)
        )

        mean_square += (rewards.square().mean().item() - mean_square) / (update + 1)
        rewards = rewards.float() * REWARD_SIZE / (mean_square**0.5 or 1)
        targets = lambda_returns(rewards, next_values, ends, gamma)
        observations, actions, targets = observations[moves], actions[moves], targets[moves]
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(targets)).chunk(MINIBATCHES):
                values = network(observations[rows]).gather(1, actions[rows, None])[:, 0]
                optimizer.zero_grad()
                nn.functional.mse_loss(values, targets[rows]).backward()
                nn.utils.clip_grad_norm_(network.parameters(), MAX_GRAD_NORM)
                optimizer.step()
        schedule.step()

    task.record(network)
    return network


def lambda_returns(rewards: Tensor, next_values: Tensor, ends: Tensor, gamma: float) -> Tensor:
    """A time limit is no true end, so the value after it still counts."""
    returns = rewards + gamma * next_values
    for t in reversed(range(len(rewards) - 1)):
        returns[t] += gamma * LAMBDA * ~ends[t] * (returns[t + 1] - next_values[t])
    return returns
