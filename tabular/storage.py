"""A model's file: a zip of NumPy arrays, one of which is a header in JSON. Nothing in it is a pickle."""

import hashlib
import json
import zipfile
import zlib
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from pargym.errors import UsageError, check_format
from pargym.files import PathLike, atomic
from pargym.records import blaming
from pargym.tabular.actions import Actions
from pargym.tabular.mdp import ROUNDING, Outcomes
from pargym.tabular.model import Model, Origin
from pargym.tabular.observations import Observations
from pargym.tabular.plain_data import decode, decode_space, encode, encode_space

FORMAT = 1

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, MemoryError, OSError),
    *(msgspec.DecodeError, ValueError, TypeError, LookupError, AssertionError),
)


@dataclass
class _Header:
    origin: Origin
    observations: list[Any]
    observation_space: Any
    action_space: Any
    action_names: list[str] | None
    max_steps: int | None
    final_step: int | None
    size: int | None


def save_model(model: Model, path: PathLike) -> None:
    if model.outcomes is None or not isinstance(model.observations, Observations):
        raise UsageError(f'the table of a game is not saved, since tabulate("{model.name}") lists it again')
    header = _Header(
        model.origin,
        list(map(encode, model.observations.values)),
        encode_space(model.observation_space),
        encode_space(model.actions.space),
        list(model.actions.names) if model.actions.given_names else None,
        model.max_steps,
        model.final_step,
        model.size,
    )
    text = json.dumps({"format": FORMAT, **msgspec.to_builtins(header)})
    arrays: dict[str, Any] = {
        name: part for name, part in model.outcomes._asdict().items() if part is not None
    }
    arrays |= {name: getattr(model.states, name) for name in ("starts", "terminal", "legal")}
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, header=np.frombuffer(text.encode(), np.uint8), shown=model.shown, **arrays)


def load_model(path: PathLike) -> Model:
    try:
        file = open(path, "rb")  # noqa: PTH123, SIM115
    except OSError as error:
        raise UsageError(f"cannot read the table {path}: {error.strerror}") from None
    with file, blaming(path, "a saved table", _DAMAGE), np.lib.npyio.NpzFile(file) as stored:
        fields = json.loads(stored["header"].tobytes())
        check_format(path, fields["format"], FORMAT)
        return _model(msgspec.convert(fields, _Header), stored)


def digest(model: Model) -> str:
    """The same for two models that play alike, and number their states and observations alike."""
    states, hashed = model.states, hashlib.blake2b(digest_size=16)
    seen = [encode(model.observations[number]) for number in range(len(model.observations))]
    spaces = list(map(encode_space, (model.observation_space, model.actions.space)))
    hashed.update(json.dumps([seen, spaces, model.max_steps, model.final_step]).encode())
    for array in (*(model.outcomes or ()), states.starts, states.terminal, states.legal, model.shown):
        if array is not None:
            hashed.update(array.astype(np.float32).tobytes())  # Platforms may round a chance differently.
    return hashed.hexdigest()


def is_saved_table(path: PathLike) -> bool:
    """Whether the file looks like one, whatever its name."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {"header.npy", "following.npy"} <= set(archive.namelist())
    except _DAMAGE:
        return False


def _model(header: _Header, stored: Any) -> Model:
    """Compiled code trusts a model's indices, so all is checked here."""

    def read(name: str, kind: Any, shape: tuple[int, ...]) -> Any:
        array = stored[name].astype(kind, casting="same_kind")
        _require(array.shape == shape, f"{name} has the wrong shape")
        return array

    observations = Observations()
    for observation in header.observations:
        observations.add(decode(observation))
    actions = Actions.of(decode_space(header.action_space), header.action_names)
    _require(actions is not None and len(actions.names) == actions.count, "its actions cannot be listed")
    assert actions is not None
    size, count = len(stored["shown"]), len(stored["following"])
    outcomes = Outcomes(
        read("bounds", np.int64, (size * actions.count + 1,)),
        read("following", np.int32, (count,)),
        read("chances", np.float64, (count,)),
        read("rewards", np.float64, (count,)),
        read("noise", np.float64, (count, 2)) if "noise" in stored else None,
        read("truncated", np.bool_, (size,)),
    )
    bounds, shown, starts = outcomes.bounds, read("shown", np.int64, (size,)), read("starts", float, (size,))
    _require(bounds[0] == 0 and bounds[-1] == count and (np.diff(bounds) >= 0).all(), "its moves overlap")
    _require(((outcomes.following >= 0) & (outcomes.following < size)).all(), "a move leads to no state")
    _require(((shown >= 0) & (shown < len(observations))).all(), "a state has no observation")
    _require(np.isfinite(outcomes.rewards).all(), "a reward is not finite")
    limits = (header.max_steps, header.final_step, header.size)
    _require(all(limit is None or limit > 0 for limit in limits), "a limit is below 1")

    states = outcomes.as_mdp(
        starts, read("terminal", np.bool_, (size,)), read("legal", np.bool_, (size, actions.count))
    )
    sums = np.append(states.moves.sum(axis=1)[np.diff(bounds) > 0], starts.sum())
    are_chances = (abs(sums - 1) <= ROUNDING).all() and (outcomes.chances > 0).all() and (starts >= 0).all()
    _require(are_chances, "its probabilities do not sum to 1")
    return Model(
        header.origin,
        states,
        outcomes,
        shown,
        observations,
        decode_space(header.observation_space),
        actions,
        *limits,
    )


def _require(holds: Any, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
