"""Checking that a policy fits an env, and finding the form of observation that it takes."""

import inspect
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.envs.game import ENCODINGS, Game
from pargym.envs.lookup import same_spaces
from pargym.envs.sources.source import EnvSource
from pargym.envs.sources.wrappers import changes_to, layers, wrapped
from pargym.errors import ArgumentError, UsageError
from pargym.literals import as_typed
from pargym.policies.fitting_lookups import lookup_player, spaces_in
from pargym.policies.function import FunctionPlayer
from pargym.policies.greedy import Greedy
from pargym.policies.lookups.player import naming
from pargym.policies.model import ModelPlayer
from pargym.policies.player import Player
from pargym.policies.sb3.normalization import read_statistics, require_plain_inputs, saw_normalized
from pargym.policies.sb3.preprocessing import check_statistics, stacked_space
from pargym.policies.sb3.zip_model import ZipModel
from pargym.policies.settings import Policy
from pargym.policies.solver import SolverPlayer
from pargym.policies.tabular import (
    SAY_WHICH,
    ActionTable,
    ProbabilityTable,
    is_written_out,
)
from pargym.policies.text.player import TextPlayer
from pargym.policies.text.policy import TextPolicy
from pargym.solvers.base import Solver
from pargym.solvers.catalog import make_solver
from pargym.solvers.env_solvers import EnvSolver
from pargym.solvers.from_table import TableOptimal
from pargym.types import StochasticPolicy


def fit(policy: Any, how: Policy, source: EnvSource, name: str | None = None) -> Player:
    """The player for an object or a function, with the settings of `how`."""
    # Another table's `optimal` cannot read this one's rows, and follows its own through `predict`.
    is_stranger = isinstance(policy, TableOptimal) and policy.table is not source.table
    if isinstance(policy, Solver | EnvSolver) and not is_stranger:
        return _solver_player(policy, how, source)
    name = name or _name_of(policy)
    if isinstance(policy, TextPolicy):
        if source.game is None or not source.is_native or how.normalize or how.frame_stack or how.wrappers:
            raise UsageError(f"{name} reads one of pargym's games as text, and takes no wrappers of any kind")
        return TextPlayer(name, policy, game=source.game)
    if isinstance(policy, Greedy | ActionTable | ProbabilityTable):
        with naming(name):
            return lookup_player(name, policy, how, source)
    if isinstance(policy, StochasticPolicy):
        policy = getattr(policy, "saved", policy)  # a loaded `.zip`
    normalize = policy.normalize if isinstance(policy, ZipModel) else None
    if how.normalize is not None:
        normalize = how.normalize is not False and read_statistics(how.normalize)
    trained_on = getattr(policy, "game", None)
    encoding = source.game.observation if source.game else ""
    player = _player_class(policy, name)(
        name,
        policy,
        encoding,
        deterministic=how.deterministic,
        masks=how.masks,
        normalize=normalize or None,
        frame_stack=how.frame_stack,
        wrappers=tuple(how.wrappers),
        trained_on=trained_on if isinstance(trained_on, Game) else None,
    )
    player = _for_its_game(player, source)
    player = replace(player, encoding=_encoding(player, source, any_bounds=normalize is not None))
    notes = _masking_notes(player, source) + _option_notes(player, source)
    if isinstance(player, ModelPlayer) and normalize is not False:
        notes += _checked_normalizing(player, source)
    return replace(player, notes=tuple(notes))


def _player_class(policy: Any, name: str) -> type[Player]:
    if isinstance(policy, type):
        raise UsageError(f"the policy {policy.__name__} is a class; give an instance of it")
    if hasattr(policy, "predict"):
        try:
            inspect.signature(policy.predict).bind_partial(
                0, state=None, episode_start=None, deterministic=True
            )
        except TypeError:
            raise ArgumentError(
                f"the predict() of {name} is not Stable-Baselines3's, which also takes state, episode_start "
                "and deterministic; give a function instead, such as lambda obs: model.predict(obs[None])[0]"
            ) from None
        return ModelPlayer
    if callable(policy):
        return FunctionPlayer
    if is_written_out(policy) or isinstance(policy, int | float | np.number):
        raise ArgumentError(f"a dict, an array or a list of numbers is not yet a policy; {SAY_WHICH}")
    raise ArgumentError(
        "a policy is a name, a path, an object with predict() or a function (a group goes in a dict), "
        f"got {policy!r}"
    )


def _name_of(policy: Any) -> str:
    name = getattr(policy, "name", None) or getattr(policy, "__name__", None)
    return name if isinstance(name, str) else type(policy).__name__


def _solver_player(solver: Solver[Any] | EnvSolver, how: Policy, source: EnvSource) -> Player:
    if how.normalize or how.frame_stack or how.wrappers:
        raise UsageError(
            f"the solver {solver.label} reads the env's own observation, "
            "and takes no normalize, frame_stack or wrappers"
        )
    if isinstance(solver, Solver):
        game = source.game
        if game is None or solver.game.id != game.id or not same_spaces(solver.game, game.in_full_view):
            raise UsageError(f"{solver!r} was made for another game or size; make it for this env")
        actions = spaces.Discrete(game.n_actions)
        if not source.is_native and wrapped(source.make(), source.wrappers).action_space != actions:
            raise UsageError(f"the wrappers change the actions of {game.id}, so that its solvers cannot play")
        solver = make_solver(solver.name, source, **solver.settings)
    return SolverPlayer.of(solver)


def _is_agent(player: Player) -> bool:
    """Whether it is one of our agents, which take any form of observation."""
    return isinstance(player.policy, StochasticPolicy) and hasattr(player.policy, "for_game")


def _for_its_game(player: Player, source: EnvSource) -> Player:
    game, own = source.game, player.trained_on
    if own is not None and own.id != source.id:
        raise UsageError(f"{player.name} was trained on {own.id}, not {source.id}")
    if isinstance(player.policy, ZipModel) and not (player.wrappers or source.wrappers):
        given = [] if source.is_native else changes_to(source.sample, source.step_limit)
        if not given:
            player.policy.require_no_wrappers(player.name)
    if game is None:
        return player
    if _is_agent(player):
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


def _encoding(player: Player, source: EnvSource, *, any_bounds: bool) -> str:
    """The form in which the game must give its observations for the policy to get its own."""
    game, name = source.game, player.name
    wanted = getattr(player.policy, "observation_space", None)
    if game and source.is_native and not player.wrappers and not player.frame_stack:
        _check_actions(player, spaces.Discrete(game.n_actions))
        if encoding := game.encoding_of(wanted) if wanted is not None else player.encoding:
            check_statistics(player.normalize, wanted if wanted is not None else game.observation_space())
            return encoding

    offered = []
    for encoding, frame, actions in _offers(player, source):
        _check_actions(player, actions)
        seen = stacked_space(frame, player.frame_stack)
        takes_any = _is_agent(player) and game and seen is not None and game.encoding_of(seen)
        alike = seen is not None and (wanted is None or takes_any or _same(wanted, seen))
        # Another env's bounds may depend on its options, and a wrapper's are often infinite.
        if alike or (
            game is None and isinstance(seen, spaces.Box) and getattr(wanted, "shape", None) == seen.shape
        ):
            if not (alike or any_bounds):
                raise UsageError(
                    f"{name} trained on observations with other bounds, as a normalising wrapper "
                    "has; give that as Policy(wrappers=), or say that it needs none with normalize=False"
                )
            check_statistics(player.normalize, frame, seen)
            return encoding
        offered.append(seen)
    if offered[0] is None:
        raise UsageError(f"frame_stack needs observations in a Box, and those of {source.id} are not")
    raise UsageError(
        f"{name} is for another game or size, or for a wrapper such as frame_stack: its observations are "
        f"{_brief(wanted)}, and this {source.id} gives {_brief(offered[0])}; use the options it trained "
        "with, or Policy(frame_stack=) or Policy(wrappers=)"
    )


def _offers(player: Player, source: EnvSource) -> Iterator[tuple[str, spaces.Space[Any], spaces.Space[Any]]]:
    """Each form of observation, the env's own first, with the spaces that the wrappers make of it."""
    yield player.encoding, *spaces_in(source, player.wrappers, player.encoding)
    for encoding in ENCODINGS if source.game and not source.maker else ():
        try:
            found = spaces_in(source, player.wrappers, encoding)
        except Exception:  # the game has no such form, or a wrapper does not take it
            continue
        yield encoding, *found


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


def _checked_normalizing(player: ModelPlayer, source: EnvSource) -> list[str]:
    """Refuse a Stable-Baselines3 model that may need statistics, and note those that it may not need."""
    if _is_agent(player):  # asking for its `model` would load torch, and unpickle
        return []
    model, game = player.model, source.game if source.is_native and not player.wrappers else None
    if not hasattr(model, "_last_original_obs"):
        return []
    if _normalizes(model.env) and not _normalizes(wrapped(source.make(), source.wrappers + player.wrappers)):
        raise UsageError(
            f"{player.name} trained inside NormalizeObservation, and would get plain observations here; give "
            "a wrapper with its statistics as Policy(wrappers=), or give the wrapped env itself"
        )
    if player.normalize is None:
        require_plain_inputs(player.name, model, game)
    elif game and player.normalize.norm_obs and model.num_timesteps and saw_normalized(model, game) is False:
        return [f"{player.name} is given statistics, and seems to have trained without them."]
    return []


def _normalizes(env: Any) -> bool:
    return any(type(layer).__name__ == "NormalizeObservation" for layer in layers(env))


def _option_notes(player: Player, source: EnvSource) -> list[str]:
    if _is_agent(player) and (change := player.policy._change_of_env(source)):
        return [f"{player.name} trained in {change[0]}, and plays here in {change[1]}."]
    if player.trained_on is None or source.game is None:
        return []
    then, now = player.trained_on.rule_options(), source.game.rule_options()
    changed = [key for key in then | now if then.get(key) != now.get(key)]
    trained, playing = (
        " ".join(f"{key}={as_typed(each.get(key))}" for key in changed) for each in (then, now)
    )
    return [f"{player.name} trained with {trained}, and plays here with {playing}."] if changed else []


def _masking_notes(player: Player, source: EnvSource) -> list[str]:
    if not isinstance(player.policy, ZipModel) or not player.masks or player.policy.trained_with_masks:
        return []
    if (
        source.game is None
        and "action_mask" not in source.sample.reset(seed=0)[1]
        and not source.sample.has_wrapper_attr("action_masks")
    ):
        return []
    return [f"{player.name} trained without action masks, and plays with them; masks=false turns them off."]
