"""A registered game whose observation does not show all: its rows are what a player can know."""

import itertools

import numpy as np

from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError
from pargym.solvers.tabular.listing import Listing
from pargym.solvers.tabular.observations import Observations
from pargym.solvers.tabular.stepping.graph import Graph, Move, Sight, beliefs, merged
from pargym.solvers.tabular.stepping.rows import as_arrays
from pargym.solvers.tabular.tabulation import Tabulation


def with_beliefs(source: EnvSource, listing: Listing) -> EnvSource:
    """The game as a plain env with a table, since a solver then has to remember what it saw."""
    game = source.game
    assert game is not None
    try:
        rows, hidden = beliefs(merged(_as_graph(listing)), source.step_limit)
    except UsageError as error:
        raise UsageError(f"cannot tabulate {game.id}: {error}") from None
    observations = Observations()
    for observation in game.encode(listing.observations.rows.astype(np.int64), game.observation):
        observations.add(observation)
    shown = np.array([sight.observation for sight in rows.sights])
    mdp = as_arrays(rows, game.n_actions, source.step_limit)
    table = Tabulation(game.id, mdp, observations, shown, len(shown), list(game.action_names), hidden)
    return EnvSource(game.id, None, source.make, table=table)


def _as_graph(listing: Listing) -> Graph:
    mdp, width = listing.mdp, listing.mdp.legal.shape[1]
    following, chances = mdp.moves.indices.tolist(), mdp.moves.data.tolist()
    moves: list[Move | None] = [
        tuple(zip(following[first:last], chances[first:last], itertools.repeat(reward)))
        for (first, last), reward in zip(
            itertools.pairwise(mdp.moves.indptr.tolist()), mdp.rewards.ravel().tolist(), strict=True
        )
    ]
    graph = Graph(
        tuple((row, mdp.starts.item(row), 0.0) for row in np.flatnonzero(mdp.starts).tolist()), [], []
    )
    for row, (number, final) in enumerate(zip(listing.shown.tolist(), mdp.terminal.tolist(), strict=True)):
        graph.sights.append(
            Sight(number, None if final or mdp.legal[row].all() else mdp.legal[row].tobytes(), final)
        )
        graph.moves.append([] if final else moves[row * width : (row + 1) * width])
    return graph
