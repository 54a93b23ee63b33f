"""Reading the forms in which people keep an MDP's transitions and rewards."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from pargym.errors import UsageError, invalid, is_integer
from pargym.tabular.mdp import MAX_POSITIONS
from pargym.types import Array

_FORMS = "a list of A matrices of S by S, an array of (A, S, S) or (S, A, S), or toy-text's P"
_P_OUTCOME = "(probability, next state, reward, done)"


class Entries(NamedTuple):
    """Each transition whose probability is not 0, in the order of `moves`, which are `s * A + a`.

    `offered` is (S, A), and is false for an action that toy-text's `P` leaves out.
    """

    offered: Array
    moves: Array
    following: Array
    chances: Array
    rewards: Array
    ends: Array

    @property
    def size(self) -> int:
        return len(self.offered)

    @property
    def width(self) -> int:
        return self.offered.shape[1]

    def where(self, kept: Array) -> "Entries":
        return self if kept.all() else Entries(self.offered, *(column[kept] for column in self[1:]))


def read_entries(transitions: Any, rewards: Any) -> Entries:
    if _is_toy_text(transitions):
        if rewards is not None:
            raise UsageError("toy-text's P holds the rewards too; leave rewards out")
        return _read_toy_text(transitions)
    matrices = _matrices("transitions", transitions)
    size, width = matrices[0].shape[0], len(matrices)
    if rewards is None:
        raise UsageError(
            f"give rewards too: an array of (S, A), here {size, width}, or one for each transition"
        )

    action_first = sparse.vstack([sparse.csr_array(matrix) for matrix in matrices], format="csr")
    by_move = action_first[np.arange(size * width).reshape(width, size).T.ravel()]
    by_move.eliminate_zeros()
    moves, following = np.arange(size * width).repeat(np.diff(by_move.indptr)), by_move.indices
    paid = _rewards_of(rewards, (size, width), moves, following)
    offered, ends = np.ones((size, width), np.bool_), np.zeros(len(moves), np.bool_)
    return Entries(offered, moves, following, by_move.data.astype(np.float64), paid, ends)


def as_numbers(name: str, given: Any) -> Array:
    try:
        array = given.toarray() if sparse.issparse(given) else np.asarray(given)
    except ValueError:
        raise UsageError(f"the rows of {name} differ in length") from None
    if array.dtype.kind not in "biuf":
        raise invalid(name, given, "made of numbers")
    return array.astype(np.float64, copy=False)


def _is_list_of_matrices(given: Any) -> bool:
    """A plain list inside it does not count as a matrix, since it could as well be a state's actions."""
    is_list = isinstance(given, list | tuple) or getattr(given, "dtype", None) == np.dtype(object)
    return is_list and len(given) > 0 and all(getattr(each, "ndim", 0) == 2 for each in given)


def _matrices(name: str, given: Any) -> list[Any]:
    """A dense or sparse matrix of S by S for each action."""
    if _is_list_of_matrices(given):
        matrices = [each if sparse.issparse(each) else as_numbers(name, each) for each in given]
        size = matrices[0].shape[0]
        for action, matrix in enumerate(matrices):
            if matrix.shape != (size, size) or not size:
                raise UsageError(
                    f"each matrix in {name} must be S by S, as {size, size}, but that of action {action} "
                    f"has the shape {matrix.shape}"
                )
        return matrices
    if sparse.issparse(given) or (not isinstance(given, list | tuple) and not hasattr(given, "__array__")):
        raise invalid(name, given, _FORMS)
    array = as_numbers(name, given)
    if array.ndim != 3 or array.shape[2] not in array.shape[:2] or not array.size:
        raise UsageError(f"{name} must be {_FORMS}, got the shape {array.shape}")
    if array.shape[0] == array.shape[1]:
        raise UsageError(
            f"{name} has the shape {array.shape}, which could be (A, S, S) or (S, A, S); give a list with "
            f"a NumPy matrix for each action: list(np.array({name})) for the first, or "
            f"list(np.swapaxes({name}, 0, 1)) for the second"
        )
    return list(array if array.shape[1] == array.shape[2] else array.swapaxes(0, 1))


def _rewards_of(given: Any, shape: tuple[int, int], moves: Array, following: Array) -> Array:
    size, width = shape
    if not _is_list_of_matrices(given) and (given := as_numbers("rewards", given)).ndim < 3:
        if given.shape != shape:
            raise UsageError(
                f"rewards must have the shape (S, A), here {shape}, or that of transitions, got {given.shape}"
            )
        return given.ravel()[moves]
    matrices = _matrices("rewards", given)
    if (found := (matrices[0].shape[0], len(matrices))) != shape:
        raise UsageError(
            f"rewards has {found[0]} states and {found[1]} actions, and transitions {size} and {width}"
        )
    paid, (states, actions) = np.empty(len(moves)), np.divmod(moves, width)
    for action, matrix in enumerate(matrices):
        if (own := actions == action).any():
            lookup = sparse.csr_array(matrix) if sparse.issparse(matrix) else matrix
            paid[own] = lookup[states[own], following[own]]
    return paid


def _is_toy_text(given: Any) -> bool:
    """It may have lists in place of dicts. Then it is nested one level deeper than an array of numbers."""
    for _ in range(3):
        if isinstance(given, Mapping):
            return True
        if not isinstance(given, list | tuple):
            return False
        given = next((each for each in given if not isinstance(each, list | tuple) or each), None)
    return isinstance(given, list | tuple)


def _numbered(what: str, given: Any) -> dict[int, Any]:
    """A list or a dict by its numbers. JSON leaves a dict's numbers as strings."""
    if isinstance(given, list | tuple):
        return dict(enumerate(given))
    if not isinstance(given, Mapping):
        raise invalid(what, given, "a dict or a list")
    for key in given:
        if (
            not (is_integer(key) or isinstance(key, str))
            or not str(key).isdecimal()
            or int(key) > MAX_POSITIONS
        ):
            raise invalid(f"each key of {what}", key, f"a number from 0 to {MAX_POSITIONS:,}")
    return dict(sorted(((int(key), value) for key, value in given.items()), key=lambda item: item[0]))


def _read_toy_text(given: Any) -> Entries:
    states = {state: _numbered(f"P[{state}]", own) for state, own in _numbered("P", given).items()}
    size, width = len(states), 1 + max((action for own in states.values() for action in own), default=-1)
    for state in range(size or 1):
        if state not in states:
            raise UsageError(f"P has no state {state}; its states must be numbered from 0, with no gap")
    if not width:
        raise UsageError("P has no actions")
    offered, rows = np.zeros((size, width), np.bool_), []
    for state, own in states.items():
        for action, outcomes in own.items():
            offered[state, action] = True
            rows += [(state * width + action, *each) for each in _outcomes(outcomes, state, action, size)]
    moves, chances, following, rewards, ends = np.array(rows, np.float64).reshape(-1, 5).T
    entries = Entries(
        offered, moves.astype(np.int64), following.astype(np.int64), chances, rewards, ends != 0
    )
    return entries.where(chances != 0)


def _outcomes(given: Any, state: int, action: int, size: int) -> list[list[float]]:
    try:
        outcomes = [
            [float(chance), float(after), float(paid), float(done)] for chance, after, paid, done in given
        ]
    except (TypeError, ValueError):
        raise invalid(f"P[{state}][{action}]", given, f"a list of {_P_OUTCOME}") from None
    for _, after, _, done in outcomes:
        if not (after.is_integer() and 0 <= after < size and done in (0, 1)):
            allowed = f"a list of {_P_OUTCOME}, with states from 0 to {size - 1}, and done True or False"
            raise invalid(f"P[{state}][{action}]", given, allowed)
    return outcomes
