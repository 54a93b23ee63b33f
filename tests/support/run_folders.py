"""Tiny training runs, and what they leave in their folders."""

import csv
import json

import pargym

TINY = {"n_envs": 16, "batch_size": 256, "net_arch": [16], "validations": 1, "validation_episodes": 2}
NTUPLE = {"algo": "ntuple", "env_kwargs": {"rows": 2, "cols": 2}}


def quick(env="Hanoi", *, steps=256, hyperparams=None, **settings):
    epochs = {} if settings.get("algo") == "dqn" else {"n_epochs": 1}
    return pargym.train(env, steps=steps, hyperparams=TINY | epochs | (hyperparams or {}), **settings)


def quick_ntuple(*, steps=100, hyperparams=None, **settings):
    """It needs no torch, so it is the cheap one for worker processes."""
    hyperparams = {"validations": 1, "validation_episodes": 2} | (hyperparams or {})
    return pargym.train("Slide2048", steps=steps, hyperparams=hyperparams, **NTUPLE, **settings)


def record(folder):
    return json.loads((folder / "run.json").read_text())


def curve(folder):
    with (folder / "curve.csv").open() as file:
        return list(csv.DictReader(file))


def same_weights(one, other):
    return all((a == b).all() for a, b in zip(one.layers, other.layers, strict=True))
