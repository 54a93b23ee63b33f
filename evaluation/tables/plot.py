"""What a table's picture shows: for each observation, its earliest row at the earliest step."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import matplotlib as mpl
import numpy as np
from gymnasium.envs.toy_text import BlackjackEnv
from matplotlib.figure import Figure
from scipy.sparse import csgraph

from pargym.envs.sources.source import EnvSource
from pargym.errors import invalid
from pargym.evaluation.reports.documents import printable
from pargym.evaluation.reports.plot_style import PAPER_STYLE
from pargym.evaluation.tables.evaluation import Evaluation, Yardstick
from pargym.evaluation.tables.plot_drawing import PolicyMap, draw
from pargym.evaluation.tables.plot_layouts import Layout, default_layout, given_layout
from pargym.files import PLOT_SUFFIXES, PathLike, atomic, target
from pargym.solvers.tabular.chains import chain_values
from pargym.solvers.tabular.mdp import Mdp, from_rows
from pargym.solvers.tabular.optimum import best_values
from pargym.solvers.tabular.plan import Plan
from pargym.types import Array

_BLACKJACK = ("player's sum", "dealer's card", "usable ace")


def plot_policy(
    source: EnvSource,
    yardstick: Yardstick,
    shown: Array,
    name: str,
    policy: Callable[[Array], Array] | Plan,
    found: Evaluation,
    layout: Callable[[Any], Any] | None,
    path: PathLike | None,
) -> Figure:
    """`shown` numbers each row's observation. `policy` gives the probabilities in some rows, or is par."""
    if layout is not None and not callable(layout):
        raise invalid("layout", layout, "a function from an observation to its (x, y)")
    path, mdp = None if path is None else target(path, PLOT_SUFFIXES), yardstick.mdp
    steps = csgraph.dijkstra(
        mdp.chain(np.ones_like(mdp.legal)), indices=np.flatnonzero(mdp.starts), unweighted=True, min_only=True
    )
    playing = ~mdp.terminal & (steps < (mdp.max_steps or np.inf))
    order = np.lexsort((steps, ~playing))
    order = order[(playing | mdp.terminal)[order]]
    rows = order[np.sort(np.unique(shown[order], return_index=True)[1])]
    places = np.full(shown.max() + 1, len(rows))  # one more, for all that is not in the picture
    places[shown[rows]] = np.arange(len(rows))

    observations = list(map(yardstick.observation, rows.tolist()))
    chosen = given_layout(layout, observations) if layout else _layout_of(source, yardstick, observations)
    values, chances = _values(mdp, policy, rows, playing, steps)
    losses, best = np.zeros(len(rows)), np.zeros(len(rows), np.int64)
    notes = list(yardstick.notes)
    for mistake in reversed(found.mistakes or ()):  # so the costliest names the best action
        if mistake.row is None or mistake.best_action is None:
            notes.append("The rest of the gap is lost by never finishing.")
        else:
            losses[place := places[shown[mistake.row]]] += mistake.loss
            best[place] = mistake.best_action - yardstick.first_action

    width, ones = mdp.legal.shape[1], np.ones(len(shown), np.int32)
    moves = (mdp.moves_of(rows) @ from_rows(ones, places[shown], ones, len(rows) + 1))[:, :-1]
    names = yardstick.action_names or [str(yardstick.first_action + action) for action in range(width)]
    title = f"{source.id}: {name} returns {found.mean:.4g} on average"
    title += f", and par {yardstick.par:.4g}" if found.gap and name != yardstick.par_name else ""
    picture = PolicyMap(
        printable(title),
        notes,
        list(map(printable, names)),
        *(values, chances, losses, best, mdp.terminal[rows], mdp.starts[rows], moves),
    )
    with mpl.rc_context(PAPER_STYLE | {"font.size": 12}):
        figure = draw(picture, chosen)
        if path is not None:
            with atomic(path) as partial:
                figure.savefig(partial, dpi=150)
    return figure


def _values(
    mdp: Mdp, policy: Callable[[Array], Array] | Plan, rows: Array, playing: Array, steps: Array
) -> tuple[Array, Array]:
    """The return to come within the step limit, and the policy's probabilities, in `rows`."""
    if isinstance(policy, Plan):
        action_values, actions = policy.at(rows, steps[rows])
        return best_values(action_values, mdp.legal[rows]), np.eye(mdp.legal.shape[1])[actions]
    chances = np.zeros(mdp.legal.shape)
    chances[playing] = policy(np.flatnonzero(playing))
    chain, rewards = mdp.chain(chances), (chances * mdp.rewards).sum(axis=1, where=chances > 0)
    if mdp.max_steps is None:
        return chain_values(chain, rewards, 1)[rows], chances[rows]
    layer, values, left = np.zeros(len(rewards)), np.zeros(len(rows)), mdp.max_steps - steps[rows]
    for count in range(1, mdp.max_steps + 1):
        before, layer = layer, rewards + chain @ layer
        np.copyto(values, layer[rows], where=left >= count)
        if np.array_equal(before, layer):
            break
    return values, chances[rows]


def _layout_of(source: EnvSource, yardstick: Yardstick, observations: list[Any]) -> Layout:
    env: Any = source.game or source.sample.unwrapped
    if not source.game and not (
        yardstick.action_names and env.observation_space == source.sample.observation_space
    ):
        env = None  # a wrapper has changed what the numbers mean
    names = _BLACKJACK if isinstance(env, BlackjackEnv) else [n for n, _ in _numbers(observations[0])]
    if source.game:
        return default_layout(env, np.array(observations, float), names)
    numbers = [[number for _, number in _numbers(observation)] for observation in observations]
    return default_layout(env, np.array(numbers if len(set(map(len, numbers))) == 1 else [[]], float), names)


def _numbers(value: Any, name: str = "observation") -> Iterator[tuple[str, float]]:
    """Each number in an observation, with its name."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        for key, part in value.items():
            yield from _numbers(part, printable(str(key)))
    elif isinstance(value, tuple | list):
        for k, part in enumerate(value):
            yield from _numbers(part, f"{name}[{k}]")
    elif isinstance(value, int | float):
        yield name, value
