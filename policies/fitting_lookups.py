"""Making the player for action values, actions or probabilities, by the spaces that it will meet."""

import copy
from typing import Any

from gymnasium import spaces

from pargym.envs.game import Game
from pargym.envs.sources.copies import discarding
from pargym.envs.sources.source import EnvSource
from pargym.envs.sources.wrappers import Wrapper, wrapped
from pargym.errors import UsageError
from pargym.policies.greedy import Greedy, GreedyPlayer, key_length
from pargym.policies.lookups.dicts import as_mapping, is_keyed, parsed
from pargym.policies.lookups.keys import Domain
from pargym.policies.player import Player
from pargym.policies.sb3.normalization import read_statistics
from pargym.policies.sb3.preprocessing import check_statistics, stacked_space
from pargym.policies.settings import Policy
from pargym.policies.tabular import (
    ActionPlayer,
    ActionTable,
    ProbabilityPlayer,
    ProbabilityTable,
)
from pargym.tabular.actions import Actions
from pargym.tabular.observations import CompactObservations


def lookup_player(
    name: str, policy: Greedy | ActionTable | ProbabilityTable, how: Policy, source: EnvSource
) -> Player:
    game, is_wrapped = source.game, bool(source.wrappers or how.wrappers)
    encoding = game.observation if game else ""
    if game and not is_wrapped and not source.maker:
        encoding = _indexed_encoding(policy, game)
    if source.table and not game and not is_wrapped:
        frame, action_space = source.table.observation_space, source.table.actions.space
    elif game and not is_wrapped and not source.maker:
        frame, action_space = (
            game.replace(observation=encoding).observation_space(),
            spaces.Discrete(game.n_actions),
        )
    else:
        frame, action_space = spaces_in(source, tuple(how.wrappers), encoding)
    if (actions := source.actions) is None or actions.space != action_space:
        actions = Actions.of(action_space)
    if actions is None:
        raise UsageError(f"it needs finitely many actions, and these are {action_space}")
    if (space := stacked_space(frame, how.frame_stack)) is None:
        raise UsageError(f"frame_stack needs observations in a Box, and those of {source.id} are not")
    normalize = read_statistics(how.normalize) if how.normalize else None
    check_statistics(normalize, frame, space)
    is_plain = not (is_wrapped or normalize or how.frame_stack) and (encoding == "compact" or not game)
    kind: Any = {Greedy: GreedyPlayer, ActionTable: ActionPlayer, ProbabilityTable: ProbabilityPlayer}[
        type(policy)
    ]
    return kind(
        name,
        policy,
        encoding,
        masks=how.masks,
        normalize=normalize,
        frame_stack=how.frame_stack,
        wrappers=tuple(how.wrappers),
        lookup=policy.lookup_in(Domain(space, actions, source if is_plain else None)),
        actions=actions,
    )


def _indexed_encoding(policy: Greedy | ActionTable | ProbabilityTable, game: Game) -> str:
    """The compact observation is the index, unless the keys are as long as a one-hot one."""
    if not isinstance(policy, Greedy):
        first = next(iter(as_mapping(policy.entries)), None) if is_keyed(policy.entries) else None
        length: int | None = len(parsed(first) or ())
    elif policy.is_function:
        return game.observation
    elif policy.model and not isinstance(policy.model.observations, CompactObservations):
        return game.encoding_of(policy.model.observation_space) or game.observation
    else:
        length = None if policy.model else key_length(policy.values)
    return "onehot" if length == game.levels.sum() else "compact"


def spaces_in(source: EnvSource, wrappers: tuple[Wrapper, ...], encoding: str) -> tuple[Any, Any]:
    """The observation space and the action space, inside the env's wrappers and then a policy's own."""
    with discarding(wrapped(source.make(encoding), (*source.wrappers, *wrappers))) as env:
        return copy.deepcopy(env.observation_space), env.action_space
