"""One convolutional network, trained on small BricRobo fields and tested on a larger one.

The observation "grid" has the same planes at every size, and nothing in the network depends on the number
of rows or columns. It learns by advantage actor-critic, from the game's rewards alone.
"""

import argparse
from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

import gymnasium as gym
import torch
from torch import Tensor, nn

import pargym

GAME: dict[str, Any] = {"observation": "grid", "blocks": 1}
SMALL_FIELDS = [
    ["YYGG", "YYGG", "RRBB", "RRBB"],
    ["BBRRR", "BBRRR", "GGGYY", "GGGYY"],
    ["RRYY", "RRYY", "RRYY", "BBGG", "BBGG"],
    ["GGGBB", "GGGBB", "YYBBB", "YYRRR", "YYRRR"],
    ["RGBY", "RGBY", "RGBY", "RGBY"],
    ["BBBB", "YYYY", "RRRR", "GGGG"],
    ["YYRR", "YYRR", "GGBB", "GGBB"],
    ["GGYY", "GGYY", "BBRR", "BBRR"],
]
LARGE_FIELD = ["BBBBYYYY"] * 4 + ["GGGGRRRR"] * 4
PLANES, BLOCKS, ROVER, AT_START = 15, 4, 9, 10  # how many there are, and where three kinds begin
ENVS, STEPS_AN_UPDATE, DISCOUNT = 64, 8, 0.95


class Network(nn.Module):
    """It finds features in each cell, and decides from those at the rover and the strongest anywhere."""

    name = "network"

    def __init__(self, width: int = 48) -> None:
        super().__init__()
        self.anywhere = nn.Sequential(nn.Conv2d(PLANES + 4, width, 1), nn.ReLU())
        self.nearby = nn.Sequential(nn.Conv2d(PLANES - BLOCKS, 16, 3, padding=1), nn.ReLU())
        self.head = nn.Sequential(nn.Linear(2 * width + 16, 128), nn.ReLU(), nn.Linear(128, 5 + 1))

    def forward(self, observations: Any, masks: Any) -> tuple[torch.distributions.Categorical, Tensor]:
        grid = torch.as_tensor(observations)
        rover = grid[:, [ROVER]] + grid[:, [AT_START]]
        # Four more planes say which cells lie below, above, right and left of the rover.
        rows, cols = rover.sum(3, keepdim=True), rover.sum(2, keepdim=True)
        sides = rows.cumsum(2) - rows, 1 - rows.cumsum(2), cols.cumsum(3) - cols, 1 - cols.cumsum(3)
        planes = torch.cat([grid, *(side.expand_as(rover) for side in sides)], dim=1)
        cells, nearby = self.anywhere(planes), self.nearby(grid[:, BLOCKS:])
        at_rover = torch.cat([cells, nearby], dim=1).flatten(2) @ rover.flatten(1)[:, :, None]
        outputs = self.head(torch.cat([at_rover[:, :, 0], cells.flatten(2).max(2).values], dim=1))
        logits = outputs[:, :-1].masked_fill(torch.as_tensor(masks) == 0, -1e9)
        return torch.distributions.Categorical(logits=logits, validate_args=False), outputs[:, -1]

    @torch.no_grad()
    def predict(self, observation: Any, action_masks: Any, **_: Any) -> tuple[Any, None]:
        return self(observation, action_masks)[0].mode.numpy(), None


def losses(network: Network, field: list[str], seed: int) -> Iterator[Tensor]:
    """Play on one field without end, and give a loss after every few steps."""
    envs = gym.make_vec("BricRobo-v0", ENVS, autoreset_mode="SameStep", field=field, **GAME)
    observations, infos = envs.reset(seed=seed)
    while True:
        steps = []
        for _ in range(STEPS_AN_UPDATE):
            choice, value = network(observations, infos["action_mask"])
            action = choice.sample()
            observations, rewards, terminated, truncated, infos = envs.step(action)
            ends = torch.tensor(terminated), torch.tensor(truncated)
            steps.append((choice, action, value, torch.tensor(rewards).float() / 10, *ends))

        future, loss = network(observations, infos["action_mask"])[1].detach(), torch.zeros(())
        for choice, action, value, reward, won, cut in reversed(steps):
            # The step limit is no part of the task, so a step that it cuts keeps its own estimate.
            future = torch.where(cut, value.detach(), reward + DISCOUNT * future * ~won)
            advantage = future - value
            gain = choice.log_prob(action) * advantage.detach() + 0.03 * choice.entropy()
            loss = loss + (0.5 * advantage**2 - gain).mean()
        yield loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=2_000_000, help="on all the small fields together")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)

    network, updates = Network(), max(1, args.steps // (ENVS * STEPS_AN_UPDATE))
    optimizer = torch.optim.Adam(network.parameters(), lr=5e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.05, updates)
    fields = [losses(network, field, 1000 * k) for k, field in enumerate(SMALL_FIELDS)]
    for field in islice(cycle(fields), updates):
        optimizer.zero_grad()
        next(field).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        schedule.step()

    for played in (SMALL_FIELDS[0], LARGE_FIELD):
        policies = [network, "optimal", "maze", "random"]
        print(
            pargym.compare("BricRobo-v0", policies, episodes=1000, env_kwargs=GAME | {"field": played}),
            end="\n\n",
        )


if __name__ == "__main__":
    main()
