"""A stock CnnPolicy learns Hanoi from pixels, and gets a score and a regret like any other policy."""

import argparse

import torch
from sb3_contrib import MaskablePPO

import pargym

GAME = {"disks": 3, "start": "random"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=20_000)
    args = parser.parse_args()
    torch.set_num_threads(1)

    venv = pargym.make_vec_env("Hanoi-v0", n_envs=32, env_kwargs=GAME | {"observation": "pixels"})
    model = MaskablePPO(
        "CnnPolicy",
        venv,
        n_steps=16,
        batch_size=64,
        n_epochs=2,
        gamma=0.9,
        gae_lambda=0.8,
        ent_coef=0.01,
        seed=0,
    )
    model.learn(args.steps)

    # The model's observation_space tells `compare` to give it pixels. The solvers read the plain game.
    print(pargym.compare("Hanoi-v0", [model, "optimal", "random"], episodes="all", env_kwargs=GAME))


if __name__ == "__main__":
    main()
