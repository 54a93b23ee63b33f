"""TorchRL's PPO with action masks, on the native batch. It needs `pip install torchrl`."""

import argparse
from typing import Any

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.collectors import Collector
from torchrl.data import Binary
from torchrl.envs import DTypeCastTransform, GymWrapper, TransformedEnv, default_info_dict_reader
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss

import pargym

GAME: dict[str, Any] = {"disks": 3, "start": "random"}
ENVS, STEPS = 128, 16  # one rollout


def make_env() -> Any:
    batch: Any = gym.make_vec(
        "Hanoi-v0", ENVS, autoreset_mode="Disabled", **GAME
    )  # TorchRL resets for itself
    env = GymWrapper(batch, categorical_action_encoding=True)
    spec = Binary(shape=(ENVS, batch.single_action_space.n), dtype=torch.int8)
    env.set_info_dict_reader(default_info_dict_reader(["action_mask"], [spec]))
    env.set_seed(0)
    return TransformedEnv(env, DTypeCastTransform(torch.int8, torch.bool, in_keys=["action_mask"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rollouts", type=int, default=40)
    args = parser.parse_args()
    torch.manual_seed(0)

    env = make_env()
    inputs, actions = env.observation_spec["observation"].shape[-1], env.action_spec.n
    network = MLP(inputs, actions, num_cells=[64, 64], activation_class=nn.ReLU)
    actor = ProbabilisticActor(
        TensorDictModule(network, ["observation"], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(inputs, 1, num_cells=[64, 64], activation_class=nn.ReLU))
    ppo = ClipPPOLoss(actor, critic, normalize_advantage=True)
    ppo.make_value_estimator(gamma=0.9, lmbda=0.8)
    optimizer = torch.optim.Adam(ppo.parameters(), 3e-3)

    for rollout in Collector(
        env, actor, frames_per_batch=ENVS * STEPS, total_frames=ENVS * STEPS * args.rollouts
    ):
        with torch.no_grad():
            steps = ppo.value_estimator(rollout).reshape(-1)
        for rows in torch.cat([torch.randperm(len(steps)) for _epoch in range(4)]).split(512):
            losses = ppo(steps[rows])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()

    def torchrl(observation: Any, info: dict[str, Any]) -> Any:
        scores = network(torch.as_tensor(observation))
        return scores.masked_fill(torch.as_tensor(info["action_mask"]) == 0, -torch.inf).argmax()

    print(pargym.compare("Hanoi-v0", [torchrl], episodes="all", env_kwargs=GAME))


if __name__ == "__main__":
    main()
