"""The states of many envs, copied out of a batch."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pargym.compiling.decorators import inline, kernel
from pargym.envs.copying import copy_run
from pargym.envs.game import Game
from pargym.errors import ArgumentError, UsageError
from pargym.types import Array, Word
from pargym.version import VERSION

# A state is a row of 64-bit words: an env's cells, then its slot, then these.
_RETURN, _HAS_STREAM, _CHECKSUM = -3, -2, -1
_ODD = np.uint64(0x9E3779B97F4A7C15)


class States:
    """The states of some envs, from `get_states` or `states_of`.

    It has a length, and is read and assigned by index as a NumPy array of one dimension is: `states[rows]`,
    `pool[rows] = states`. A single index gives `States` of length 1, and a slice gives a view.

    It pickles, so it can go to a worker process. It is not a format to store: another release refuses it.
    """

    def __init__(self, words: Array, origin: dict[str, Any]) -> None:
        self._words, self._origin = words, origin

    def __len__(self) -> int:
        return len(self._words)

    def __getitem__(self, rows: Any) -> "States":
        rows = _checked_rows(rows)
        if isinstance(rows, np.ndarray) and rows.ndim and rows.dtype.kind == "i":  # take is much faster
            return States(self._words.take(rows, axis=0), self._origin)
        return States(np.atleast_2d(self._words[rows]), self._origin)

    def __setitem__(self, rows: Any, states: "States") -> None:
        words = _words_from(states, self._origin)
        try:
            self._words[_checked_rows(rows)] = words
        except ValueError:
            raise UsageError(f"cannot assign {len(words)} states to {len(self[rows])} rows") from None

    def __iter__(self) -> Iterator["States"]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"<{len(self):,} states of {self._origin['env']}>"

    def copy(self) -> "States":
        """Copy the states.

        Returns:
            States that later assignments to these do not change.
        """
        return States(self._words.copy(), self._origin)

    __copy__ = copy


def _checked_rows(rows: Any) -> Any:
    if isinstance(rows, tuple) and len(rows) == 1:  # as np.nonzero gives
        (rows,) = rows
    if rows is None or isinstance(rows, tuple | bool | np.bool_) or np.ndim(rows) > 1:
        raise IndexError("states take one index: an integer, a slice, or a list of integers or booleans")
    return np.asarray(rows) if hasattr(rows, "__array__") else rows


def _words_from(states: Any, origin: dict[str, Any]) -> Array:
    """The rows of `States`, or of a list of them, which must come from an env like `origin`."""
    if isinstance(states, Sequence) and states and all(isinstance(part, States) for part in states):
        return np.concatenate([_words_from(part, origin) for part in states])
    if not isinstance(states, States):
        raise ArgumentError(f"expected states from get_states() or states_of(), got {type(states).__name__}")
    for name in origin | states._origin:
        if (found := states._origin.get(name)) != (value := origin.get(name)):
            raise UsageError(f"these states come from an env with {name}={found!r}, not {name}={value!r}")
    return states._words


class StatePacker:
    """Moves the envs of one game to and from `States`.

    The rules check no bounds, and `Game.is_valid` costs hundreds of steps. So only states that the rules
    made, or that were checked, are packed, and a checksum on each row shows that it is still as it was.
    """

    def __init__(self, game: Game, cells: Array, slots: Array) -> None:
        self._origin = {"env": game.id, "pargym": VERSION, **game.rule_options()}
        self._cell_bytes = cells[0].nbytes
        self._width = (self._cell_bytes + 7) // 8 + slots.itemsize // 8 - _RETURN
        self._stream_at = slots.dtype.fields["stream"][1] // 8  # type: ignore[index]
        layout = repr((self._origin, cells.dtype.str, cells.shape[1:], slots.dtype.descr))
        self._key = np.frombuffer(hashlib.sha256(layout.encode()).digest(), np.uint64)[0]

    def pack(self, cells: Array, slots: Array, returns: Array | None, *, with_streams: bool) -> States:
        """`returns` is what each episode has earned so far, where that is counted."""
        words = np.empty((len(slots), self._width), np.uint64)
        words.view(np.float64)[:, _RETURN] = 0 if returns is None else returns
        _pack(*self._flat(cells, slots), with_streams, self._key, words, words.view(np.uint8))
        return States(words, self._origin)

    def checked(self, states: Any) -> Array:
        words = np.require(_words_from(states, self._origin), requirements=["C", "W"])
        if words.dtype != np.uint64 or words.shape[1:] != (self._width,):
            raise UsageError("these states are damaged; get them anew, and change them only by index")
        if (row := _first_damaged(self._key, words)) >= 0:
            raise UsageError(f"state {row} is damaged; get it anew, and change states only by index")
        return words

    def unpack(self, words: Array, cells: Array, slots: Array) -> Array:
        """Write checked rows over as many envs, and return what their episodes have earned."""
        _unpack(words, words.view(np.uint8), self._stream_at, *self._flat(cells, slots))
        return words.view(np.float64)[:, _RETURN]

    def _flat(self, cells: Array, slots: Array) -> tuple[Array, Array]:
        cell_bytes = cells.reshape(-1).view(np.uint8).reshape(-1, self._cell_bytes)
        return cell_bytes, slots.view(np.uint64).reshape(-1, slots.itemsize // 8)


@inline
def _checksum(key: Word, row: Array) -> Word:
    """Each turn is one to one, so a change to any one word changes the result."""
    for k in range(len(row) - 1):
        key = (key ^ row[k]) * _ODD
        key ^= key >> np.uint64(32)
    return key


@kernel(allocates=False)
def _pack(cells: Array, slots: Array, with_streams: bool, key: Word, words: Array, as_bytes: Array) -> None:
    slot_at = words.shape[1] + _RETURN - slots.shape[1]
    for i in range(len(words)):
        words[i, slot_at - 1] = 0  # the cells may not fill their last word
        copy_run(as_bytes[i], 0, cells[i], 0, cells.shape[1])
        copy_run(words[i], slot_at, slots[i], 0, slots.shape[1])
        words[i, _HAS_STREAM] = with_streams
    for i in range(len(words)):
        words[i, _CHECKSUM] = _checksum(key, words[i])


@kernel(allocates=False)
def _first_damaged(key: Word, words: Array) -> int:
    for i in range(len(words)):
        if words[i, _CHECKSUM] != _checksum(key, words[i]):
            return i
    return -1


@kernel(allocates=False)
def _unpack(words: Array, as_bytes: Array, stream_at: int, cells: Array, slots: Array) -> None:
    slot_at = words.shape[1] + _RETURN - slots.shape[1]
    for i in range(len(words)):
        stream = slots[i, stream_at]
        copy_run(cells[i], 0, as_bytes[i], 0, cells.shape[1])
        copy_run(slots[i], 0, words[i], slot_at, slots.shape[1])
        if not words[i, _HAS_STREAM]:
            slots[i, stream_at] = stream
