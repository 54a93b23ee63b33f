"""Checking that a policy fits an env, and finding the form of observation that it takes."""

import contextlib
import copy
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.agents.agent import Agent, same_spaces
from pargym.agents.storage.zip_agent import SavedModel, ZipAgent
from pargym.envs.game import ENCODINGS, Game
from pargym.errors import ArgumentError, UsageError
from pargym.policies.player import EnvSolver, Player
from pargym.policies.sb3 import introspection
from pargym.policies.sb3.normalization import Normalized, read_statistics, saw_normalized
from pargym.policies.sb3.preprocessing import check_statistics, stacked_space
from pargym.policies.sb3.zip_model import ZipModel
from pargym.policies.settings import Policy
from pargym.policies.text.conversations import Talker
from pargym.policies.text.policy import TextPolicy
from pargym.rollouts.arena import Arena, wrapped
from pargym.solvers.base import Solver
from pargym.solvers.catalog import make_solver

_REMEDY = (
    "give its VecNormalize, or the saved file, as Policy(normalize=), or as ,normalize=FILE after a path"
)


def fit(policy: Any, how: Policy, arena: Arena, name: str | None = None) -> Player:
    """The player for an object or a function, with the settings of `how`."""
    if isinstance(policy, Solver | EnvSolver):
        return _solver_player(policy, how, arena)
    name = name or _name_of(policy)
    if isinstance(policy, TextPolicy):
        if arena.game is None or not arena.is_native or how.normalize or how.frame_stack or how.wrappers:
            raise UsageError(f"{name} reads one of pargym's games as text, and takes no wrappers of any kind")
        return Player(name, Talker(policy, arena.game), "compact")
    statistics = (
        None if how.normalize is None or isinstance(policy, SavedModel) else read_statistics(how.normalize)
    )
    trained_on = getattr(policy, "game", None)
    if isinstance(policy, ZipAgent | SavedModel):
        policy, own_statistics, trained_on = policy.saved if isinstance(policy, ZipAgent) else policy
        statistics = statistics or own_statistics
    if isinstance(policy, type):
        raise UsageError(f"the policy {policy.__name__} is a class; give an instance of it")
    if not hasattr(policy, "predict") and not callable(policy):
        raise ArgumentError(
            "a policy is a name, a path, an object with predict() or a function (a group goes in a dict), "
            f"got {policy!r}"
        )
    model = policy.model if isinstance(policy, ZipModel) else policy
    player = Player(
        name,
        policy,
        arena.game.observation if arena.game else "",
        deterministic=how.deterministic,
        masks=how.masks,
        normalize=statistics,
        frame_stack=how.frame_stack,
        wrappers=tuple(how.wrappers),
        recurrent=introspection.is_recurrent(model),
        trained_on=trained_on if isinstance(trained_on, Game) else None,
    )
    player = _for_its_game(player, arena)
    encoding, doubts = _encoding(player, arena)
    notes = [*doubts, *_normalizing_notes(player, model, arena), *_masking_notes(player, arena)]
    for note in notes:
        if note.startswith("Warning"):
            warnings.warn(note, stacklevel=2)
    return replace(player, encoding=encoding, notes=tuple(notes))


def _name_of(policy: Any) -> str:
    name = getattr(policy, "name", None) or getattr(policy, "__name__", None)
    return name if isinstance(name, str) else type(policy).__name__


def _solver_player(solver: Solver[Any] | EnvSolver, how: Policy, arena: Arena) -> Player:
    if how.normalize is not None or how.frame_stack or how.wrappers:
        raise UsageError(
            f"the solver {solver.label} reads the env's own observation, "
            "and takes no normalize, frame_stack or wrappers"
        )
    if isinstance(solver, Solver):
        game = arena.game
        if game is None or solver.game.id != game.id or not same_spaces(solver.game, game):
            raise UsageError(f"{solver!r} was made for another game or size; make it for this env")
        if not arena.is_native and wrapped(arena.make(), arena.wrappers).action_space != spaces.Discrete(
            game.n_actions
        ):
            raise UsageError(f"the wrappers change the actions of {game.id}, so that its solvers cannot play")
        solver = make_solver(solver.name, game, **solver.settings)
    return Player(solver.label, solver, "compact")


def _for_its_game(player: Player, arena: Arena) -> Player:
    game, own = arena.game, player.trained_on
    if own is not None and own.id != arena.id:
        raise UsageError(f"{player.name} was trained on {own.id}, not {arena.id}")
    if game is None:
        return player
    if isinstance(player.policy, Agent):
        if player.normalize is not None or player.frame_stack:
            raise UsageError(
                f"{player.name} is one of pargym's agents, which take no normalize or frame_stack"
            )
        return replace(player, policy=player.policy.for_game(game))
    if isinstance(player.policy, ZipModel) and own is not None and not same_spaces(own, game):
        raise UsageError(
            f"{player.name} was trained on another size of {own.id}; use the options it trained with"
        )
    return player


def _encoding(player: Player, arena: Arena) -> tuple[str, list[str]]:
    """The form in which the game must give its observations for the policy to get its own, and any doubt."""
    game, name = arena.game, player.name
    wanted = getattr(player.policy, "observation_space", None)
    if game and arena.is_native and not player.wrappers and not player.frame_stack:
        _check_actions(player, spaces.Discrete(game.n_actions))
        if encoding := game.encoding_of(wanted) if wanted is not None else game.observation:
            check_statistics(player.normalize, wanted if wanted is not None else game.observation_space())
            return encoding, []

    offered = []
    for encoding, frame, actions in _offers(player, arena):
        _check_actions(player, actions)
        seen = stacked_space(frame, player.frame_stack)
        takes_any = isinstance(player.policy, Agent) and game and seen is not None and game.encoding_of(seen)
        alike = seen is not None and (wanted is None or takes_any or _same(wanted, seen))
        # Another env's bounds may depend on its options, and a wrapper's are often infinite.
        if alike or (
            game is None and isinstance(seen, spaces.Box) and getattr(wanted, "shape", None) == seen.shape
        ):
            check_statistics(player.normalize, frame, seen)
            doubt = (
                f"Warning: {name} trained on observations with other bounds; "
                "if behind a wrapper, give it as Policy(wrappers=)."
            )
            return encoding, [] if alike else [doubt]
        offered.append(seen)
    if offered[0] is None:
        raise UsageError(f"frame_stack needs observations in a Box, and those of {arena.id} are not")
    raise UsageError(
        f"{name} is for another game or size, or for a wrapper such as frame_stack: its observations are "
        f"{_brief(wanted)}, and this {arena.id} gives {_brief(offered[0])}; use the options it trained with, "
        "or Policy(frame_stack=) or Policy(wrappers=)"
    )


def _offers(player: Player, arena: Arena) -> Iterator[tuple[str, spaces.Space[Any], spaces.Space[Any]]]:
    """Each form of observation, the env's own first, with the spaces that the wrappers make of it."""

    def offer(encoding: str) -> Any:
        env = wrapped(arena.make(encoding), (*arena.wrappers, *player.wrappers))
        with contextlib.closing(env):
            return encoding, copy.deepcopy(env.observation_space), env.action_space

    yield offer(player.encoding)
    for encoding in ENCODINGS if arena.game and not arena.maker else ():
        try:
            found = offer(encoding)
        except Exception:  # the game has no such form, or a wrapper does not take it
            continue
        yield found


def _same(wanted: Any, seen: spaces.Space[Any]) -> bool:
    """Stable-Baselines3 puts an image's channels first, and its `predict` takes either order."""
    if isinstance(seen, spaces.Dict) and isinstance(wanted, spaces.Dict):
        return wanted.keys() == seen.keys() and all(_same(wanted[key], seen[key]) for key in seen.keys())  # noqa: SIM118
    if isinstance(seen, spaces.Box) and len(seen.shape) == 3 and seen.dtype == np.uint8:
        return wanted in (seen, spaces.Box(0, 255, (seen.shape[2], *seen.shape[:2]), np.uint8))
    return bool(wanted == seen)


def _check_actions(player: Player, actions: spaces.Space[Any]) -> None:
    own = getattr(player.policy, "action_space", None)
    if isinstance(own, spaces.Space) and own != actions:
        raise UsageError(f"{player.name} is for another game or size: its actions are {own}, not {actions}")


def _brief(space: Any) -> str:
    shape = getattr(space, "shape", None)
    bounds = f" from {space.low.min():g} to {space.high.max():g}" if isinstance(space, spaces.Box) else ""
    return f"{type(space).__name__} of shape {shape}{bounds}" if shape else str(space)


def _normalizing_notes(player: Player, model: Any, arena: Arena) -> list[str]:
    if not hasattr(model, "_last_original_obs"):
        return []
    plain = arena.is_native and not player.wrappers
    seen, name = saw_normalized(model, arena.game if plain else None), player.name
    if player.normalize is not None:
        needless = seen is Normalized.NO and player.normalize.norm_obs and model.num_timesteps and plain
        return [f"Warning: {name} seems to have trained without normalised observations."] * bool(needless)
    if seen is Normalized.YES:
        raise UsageError(
            f"{name} trained on normalised observations, and would get plain ones here; {_REMEDY}"
        )
    if seen is Normalized.LIKELY:
        return [f"Warning: {name} trained behind a VecNormalize. If that normalised observations, {_REMEDY}."]
    if seen is Normalized.UNKNOWN:
        return [
            f"Nothing in {name} says whether it trained on normalised observations. If it did, {_REMEDY}."
        ]
    return []


def _masking_notes(player: Player, arena: Arena) -> list[str]:
    if not isinstance(player.policy, ZipModel) or not player.masks or player.policy.trained_with_masks:
        return []
    if (
        arena.game is None
        and "action_mask" not in arena.sample.reset(seed=0)[1]
        and not arena.sample.has_wrapper_attr("action_masks")
    ):
        return []
    return [f"{player.name} trained without action masks, and plays with them; masks=false turns them off."]
