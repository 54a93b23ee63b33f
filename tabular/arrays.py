"""A model from an MDP that a user gives as arrays, and a table's rows as such arrays."""

from typing import Any

import numpy as np
from gymnasium import spaces
from scipy import sparse

from pargym.errors import UsageError, integer, invalid, is_integer
from pargym.tabular.actions import Actions
from pargym.tabular.array_forms import Entries, as_numbers, read_entries
from pargym.tabular.mdp import ROUNDING, Matrix, Mdp, Outcomes, normalized
from pargym.tabular.model import Model, Origin
from pargym.tabular.observations import Observations
from pargym.types import Array


def model_from_arrays(
    transitions: Any, rewards: Any, starts: Any, terminal: Any, legal: Any, max_steps: Any
) -> Model:
    """The arguments are those of `Table.from_arrays`."""
    entries = read_entries(transitions, rewards)
    size = entries.size
    legal = (
        entries.offered if legal is None else entries.offered & _flags("legal", legal, entries.offered.shape)
    )
    terminal = _absorbing(entries, legal) if terminal is None else _terminal(terminal, size)
    for state in np.flatnonzero(~terminal & ~legal.any(axis=1)):
        raise UsageError(f"state {state} has no legal action, and is not final; name it in terminal=")
    entries = _checked(entries.where(~terminal[entries.moves // entries.width]), legal & ~terminal[:, None])

    # In a table it is a state that ends an episode. So a transition that ends one leads to a final twin.
    twinned = entries.ends & ~terminal[entries.following]
    twins, places = np.unique(entries.following[twinned], return_inverse=True)
    following = entries.following.astype(np.int32)
    following[twinned] = size + places
    total = size + len(twins)

    bounds = np.searchsorted(entries.moves, np.arange(total * entries.width + 1))
    outcomes = Outcomes(bounds, following, entries.chances, entries.rewards, None, np.zeros(total, np.bool_))
    states = outcomes.as_mdp(
        np.pad(_starts(starts, terminal), (0, len(twins))),
        np.pad(terminal, (0, len(twins)), constant_values=True),
        np.pad(legal | terminal[:, None], ((0, len(twins)), (0, 0)), constant_values=True),
    )
    observations = Observations()
    for number in range(size):
        observations.add(number)
    return Model(
        Origin("MDP", starts_anywhere=True),
        states,
        outcomes,
        np.concatenate([np.arange(size), twins]),
        observations,
        spaces.Discrete(size),
        Actions(spaces.Discrete(entries.width)),
        max_steps=None if max_steps is None else integer("max_steps", max_steps, 1),
        size=size,
    )


def to_arrays(mdp: Mdp) -> tuple[list[Matrix], Array]:
    """As `Table.to_arrays` gives them. pymdptoolbox needs SciPy's matrices, and not its sparse arrays."""
    mdp, width = mdp.only_legal(), mdp.legal.shape[1]
    staying = sparse.diags_array(mdp.terminal.astype(np.float64))
    matrices = []
    for column in range(width):
        matrix = sparse.csr_matrix(mdp.moves[column::width] + staying)
        matrix.eliminate_zeros()
        matrix.data /= np.asarray(matrix.sum(axis=1)).ravel().repeat(np.diff(matrix.indptr))
        matrices.append(matrix)
    return matrices, mdp.rewards.copy()


def _checked(entries: Entries, in_play: Array) -> Entries:
    """With rows that sum to 1 exactly. An illegal move with no finite reward counts as not listed."""
    count, moves = in_play.size, entries.moves
    unpaid = np.bincount(moves, ~np.isfinite(entries.rewards), count) > 0
    negative = np.bincount(moves, entries.chances < 0, count) > 0
    sums = np.bincount(moves, entries.chances, count)

    def place(move: Any) -> str:
        return f"action {move % entries.width} in state {move // entries.width}"

    for move in np.flatnonzero(~np.isfinite(sums)):
        raise UsageError(f"{place(move)} has a probability that is NaN or infinite")
    for move in np.flatnonzero(negative):
        raise UsageError(f"{place(move)} has a probability below 0")
    for move in np.flatnonzero((sums == 0) & in_play.ravel()):
        raise UsageError(
            f"the probabilities of {place(move)} sum to 0, and must sum to 1; if that is meant, name the "
            "state in terminal=, or rule the action out in legal="
        )
    for move in np.flatnonzero((sums > 0) & (abs(sums - 1) > ROUNDING)):
        raise UsageError(f"the probabilities of {place(move)} sum to {sums[move]:.6g}, and must sum to 1")
    for move in np.flatnonzero(unpaid & in_play.ravel()):
        raise UsageError(
            f"the reward of {place(move)} is NaN or infinite; give a finite one, or rule the action out in "
            "legal="
        )
    return entries._replace(chances=entries.chances / sums[moves]).where(~unpaid[moves])


def _absorbing(entries: Entries, legal: Array) -> Array:
    """The states in which every legal action stays, with the reward 0."""
    is_idle = (entries.following == entries.moves // entries.width) & (entries.rewards == 0)
    staying = np.bincount(entries.moves, entries.chances * is_idle, legal.size)
    sums = np.bincount(entries.moves, abs(entries.chances), legal.size)
    stays = (abs(staying - 1) <= ROUNDING) & (staying == sums)
    return (stays.reshape(legal.shape) | ~legal).all(axis=1)


def _flags(name: str, given: Any, shape: tuple[int, ...]) -> Array:
    array = as_numbers(name, given)
    if array.shape != shape:
        raise UsageError(f"{name} must have the shape {shape}, got {array.shape}")
    if not np.isin(array, (0, 1)).all():
        raise invalid(name, given, "made of True and False, or of 1 and 0")
    return array != 0


def _terminal(given: Any, size: int) -> Array:
    """From a flag for each state, or from the final states' numbers."""
    given = sorted(given) if isinstance(given, set | frozenset) else given
    numbers = np.atleast_1d(as_numbers("terminal", given))
    # To name every state as final makes no sense, so as many zeros and ones as states are flags.
    are_flags = numbers.shape == (size,) and np.isin(numbers, (0, 1)).all()
    if np.asarray(given).dtype == np.bool_ or are_flags:
        return _flags("terminal", given, (size,))
    if numbers.ndim > 1 or not np.isin(numbers, np.arange(size)).all() or len(set(numbers)) < len(numbers):
        raise invalid("terminal", given, f"{size} flags, or a list of different states from 0 to {size - 1}")
    return np.isin(np.arange(size), numbers)


def _starts(given: Any, terminal: Array) -> Array:
    size = len(terminal)
    if terminal.all():
        raise UsageError("every state is final, so no episode can begin; check transitions and terminal")
    if given is None:
        return ~terminal / np.count_nonzero(~terminal)
    if is_integer(given):
        chances = (np.arange(size) == integer("starts", given, 0, size - 1)).astype(np.float64)
    elif (chances := as_numbers("starts", given)).shape != (size,):
        raise UsageError(f"starts must be one state, or have the shape ({size},), got {chances.shape}")
    for state in np.flatnonzero(terminal & (chances > 0)):
        raise UsageError(f"state {state} is final, so no episode can begin there; give it 0 in starts")
    return normalized("the probabilities of starts", chances)
