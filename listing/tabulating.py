"""From a source of envs to the same source with its table, whatever kind of env it makes."""

from dataclasses import replace

from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError
from pargym.listing.games.search import list_game
from pargym.listing.plain.lister import list_env
from pargym.listing.plain.settings import Settings
from pargym.tabular.observations import Observations


def tabulated(source: EnvSource, settings: Settings = Settings()) -> EnvSource:  # noqa: B008
    """Its envs are those that the table lists. The table's rows are derived already."""
    try:
        listed = _with_games_table(source, settings) if source.game else list_env(source, settings)
        assert listed.table is not None
        listed.table.rows  # noqa: B018  (so that too many beliefs are refused now)
    except UsageError as error:
        if source.game and source.id in str(error):
            raise
        raise UsageError(f"cannot tabulate {source.id}: {error}") from error.__cause__
    return listed


def require_table(source: EnvSource, *, unasked: bool = False) -> None:
    """Give a plain env's source its table, if it has none. This is the only change that a source sees."""
    if source.table is None:
        listed = tabulated(source, Settings(may_copy=not unasked))
        vars(source).clear()  # What it had worked out may not hold of the env that was listed.
        vars(source).update(vars(listed))


def _with_games_table(source: EnvSource, settings: Settings) -> EnvSource:
    game = source.game
    assert game is not None
    if settings.state is not None or settings.seeds is not None:
        raise UsageError(f"state and seeds are for a plain env; leave them out, since {game.id} lists itself")
    if game.has_glimpses:
        raise UsageError("a table lists positions in full view; leave out glimpse, which changes no value")
    wrappers = source.wrapper_names()
    if changes := [name for name in wrappers if not name.startswith("max_episode_steps")]:
        raise UsageError(
            f"a table of {game.id} comes from its rules, and would be without its {', '.join(changes)}; "
            "tabulate the game alone, or use compare for the env as it is"
        )
    if settings.max_steps is not None:
        game, wrappers = game.replace(max_steps=settings.max_steps), []
        source = EnvSource.of(game)
    table = list_game(game)
    table = replace(table, origin=replace(table.origin, wrappers=wrappers), max_steps=source.step_limit)
    if table.shows_all:
        return replace(source, table=table)

    # A solver then has to remember what it saw, so the game plays as any other env does.
    observations = Observations()
    for observation in game.encode(table.observations.stacked(), game.observation):
        observations.add(observation)
    table = replace(table, observations=observations, observation_space=game.observation_space())
    return EnvSource(game.id, None, source.make, table=table)
