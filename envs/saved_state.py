"""One env's state as a dict that JSON can hold."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pargym.envs.batch import Batch
from pargym.envs.engine import Outputs
from pargym.envs.game import MAX_STEP_LIMIT, Game, Position, as_whole
from pargym.errors import UsageError, check_format, integer, invalid
from pargym.randomness import streams

FORMAT = 1


def get_state(batch: Batch, index: int) -> dict[str, Any]:
    snapshot = batch.snapshot(index)
    return {
        "format": FORMAT,
        "env": batch.game.id,
        "env_kwargs": batch.game.rule_options(),
        "steps": snapshot.steps,
        "stream": f"{batch.slots['stream'][index]:016x}",  # as text: many JSON readers keep only 53 bits
        "cells": snapshot.cells.tolist(),
        "scalars": snapshot.scalars,
    }


def set_state(batch: Batch, index: int, state: Mapping[str, Any], seed: int | None = None) -> Outputs:
    position, steps, stream = read(batch.game, state)
    if seed is not None:
        stream = streams.hashed(streams.check_seed(seed)).item()
    return batch.restore(index, position, steps, stream)


def read(game: Game, state: Mapping[str, Any]) -> tuple[Position, int, int]:
    """A state's position, step count and random stream, all checked."""
    if not isinstance(state, Mapping) or "format" not in state:
        raise invalid("state", state, "a dict from get_state()")
    check_format("this state", state["format"], FORMAT)
    try:
        _require_same_game(game, state)
        return (
            _position(game, state),
            integer("the state's steps", as_whole(state["steps"]), 0, game.max_steps or MAX_STEP_LIMIT),
            integer("the state's stream", int(state["stream"], 16), 0, streams.SEED_LIMIT - 1),
        )
    except UsageError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise UsageError(f"this state is damaged: {type(error).__name__}: {error}") from error


def _require_same_game(game: Game, state: Mapping[str, Any]) -> None:
    if state["env"] != game.id:
        raise UsageError(f"this state is of {state['env']}, and the env is {game.id}")
    options = game.options()
    for name in game.rule_options() | state["env_kwargs"]:
        if (saved := state["env_kwargs"].get(name)) != (value := options.get(name)):
            raise UsageError(f"this state has {name}={saved!r}, and the env has {name}={value!r}")


def _position(game: Game, state: Mapping[str, Any]) -> Position:
    scalars = {
        name: integer(f"the state's {name}", as_whole(state["scalars"][name]), 0, 2**62)
        for name in game.scalar_names
    }
    if (position := game.position_of(np.asarray(state["cells"]), scalars)) is None:
        raise UsageError(f"this state is damaged: its cells are not a position of {game.id}")
    return position
