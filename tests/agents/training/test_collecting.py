"""The rollouts that are collected on arrays, against Stable-Baselines3's own loop and distributions."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import VecNormalize

import pargym
from pargym.agents.networks.policies import MaskablePPOPolicy, Network, PPOPolicy
from pargym.agents.presets.base import preset_for
from pargym.agents.training.collecting import Collector
from pargym.envs.batch import Batch
from pargym.envs.lookup import make_game


@pytest.mark.parametrize(
    ("algorithm", "policy", "stock"),
    [(MaskablePPO, MaskablePPOPolicy, MaskableActorCriticPolicy), (PPO, PPOPolicy, ActorCriticPolicy)],
)
@pytest.mark.parametrize(
    ("env_id", "options"),
    [("Hanoi-v0", {"disks": 2, "max_steps": 9}), ("Slide2048-v0", {"rows": 2, "cols": 2, "max_steps": 12})],
)
def test_the_model_learns_the_same_weights(env_id, options, algorithm, policy, stock):
    def make(policy):
        envs = VecNormalize(pargym.make_vec_env(env_id, n_envs=8, env_kwargs=options), norm_obs=False)
        encoder = preset_for(env_id).shared["encoder"]
        network = {"env": env_id, "env_kwargs": options, "encoder": encoder, "net_arch": [16]}
        layers = {"net_arch": [], "features_extractor_class": Network, "features_extractor_kwargs": network}
        return algorithm(
            policy,
            envs,
            n_steps=16,
            n_epochs=2,
            learning_rate=0.01,
            ent_coef=0.1,
            policy_kwargs=layers,
            seed=5,
        )

    plain = type("Plain", (policy,), {"forward": stock.forward, "evaluate_actions": stock.evaluate_actions})
    theirs = make(plain).learn(3 * 128)
    ours, returns = make(policy).learn(0), []
    collector = Collector(
        ours,
        ours.env,
        [Batch(make_game(env_id, options).replace(observation="compact"), 8)],
        np.arange(5, 13),
    )
    for _ in range(3):
        returns += collector.collect(16)
        ours.train()
    assert returns[-100:] == [episode["r"] for episode in theirs.ep_info_buffer]
    assert ours.num_timesteps == theirs.num_timesteps
    torch.testing.assert_close(ours.policy.state_dict(), theirs.policy.state_dict(), atol=1e-4, rtol=0)

    seen = torch.as_tensor(theirs._last_obs)
    torch.testing.assert_close(ours.policy(seen, True), stock.forward(ours.policy, seen, True))


def test_in_bfloat16_the_network_gives_nearly_the_same_outputs_and_gradients():
    game = make_game("Slide2048-v0")
    torch.manual_seed(0)
    network = Network(game.observation_space(), game.id, {}, "tile-pairs", [32, 16])
    inputs, found = network.inputs(np.random.default_rng(0).integers(8, size=(200, 16))), []
    for dtype in (torch.float32, torch.bfloat16):
        outputs = network(inputs._replace(features=inputs.features.to(dtype)))
        gradients = torch.autograd.grad(outputs.square().sum(), list(network.parameters()))
        found.append([outputs, *gradients])
    for exact, rounded in zip(*found, strict=True):
        assert rounded.dtype == torch.float32
        assert 0 < (exact - rounded).norm() < 0.05 * exact.norm()
