"""Putting episodes among the local Minari datasets, clear of what Minari and HDF5 handle badly."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from gymnasium.envs.registration import EnvSpec

from pargym.errors import UsageError, invalid, require
from pargym.files import atomic, move

require("minari", "minari")

import minari  # noqa: E402
from minari import MinariDataset  # noqa: E402
from minari.data_collector import EpisodeBuffer  # noqa: E402
from minari.dataset.minari_dataset import parse_dataset_id  # noqa: E402
from minari.dataset.minari_storage import METADATA_FILE_NAME, MinariStorage  # noqa: E402
from minari.namespace import create_namespace, list_local_namespaces  # noqa: E402
from minari.storage import get_dataset_path  # noqa: E402

__all__ = ["DATA", "EpisodeBuffer", "MinariDataset", "add_metadata", "store", "vacant_folder"]

DATA = "data"  # Minari takes any folder that holds one of this name for a dataset

_BYTES_A_WRITE = 2**24
_BYTES_AN_ARRAY = 2**13  # more than HDF5 spends on describing one
_FILLER = os.urandom(2**16)  # that no file system can compress


def vacant_folder(dataset_id: str) -> Path:
    """Where the dataset is to go. Refuses an id that is taken, or that would hide other datasets."""
    allowed = "NAME-vN or NAMESPACE/NAME-vN, such as hanoi/optimal-v0"
    try:
        parse_dataset_id(dataset_id)
    except (ValueError, TypeError):
        raise invalid("the dataset's id", dataset_id, allowed) from None
    *namespaces, _ = dataset_id.split("/")
    if "" in namespaces:
        raise invalid("the dataset's id", dataset_id, allowed)
    if DATA in map(str.lower, namespaces):
        raise UsageError(f"Minari cannot list a namespace named {DATA!r}; use another id than {dataset_id}")
    folder = get_dataset_path(dataset_id).absolute()  # Minari cannot measure a relative folder
    if folder.exists():
        raise UsageError(f"{dataset_id} already exists; use another id, or run: minari delete {dataset_id}")
    for parent in folder.parents[: len(namespaces)]:
        if (parent / DATA).exists():
            raise UsageError(f"{parent.name} is a dataset, and cannot be a namespace too; use another id")
    return folder


def store(
    dataset_id: str, spec: EnvSpec | None, episodes: Iterable[EpisodeBuffer], metadata: Mapping[str, Any]
) -> Path:
    """Write a new dataset, which appears whole or not at all, and return its folder."""
    root = get_dataset_path().absolute()
    # Minari does not look into hidden folders.
    with TemporaryDirectory(prefix=".partial-", dir=root, ignore_cleanup_errors=True) as hidden:
        staged = Path(hidden, "dataset")
        try:
            staged.mkdir()
            storage = MinariStorage.new(staged / DATA, env_spec=spec, jpeg_encoding=False)
            for group, size in _grouped(episodes):
                _check_room(next(storage.data_path.glob("*.hdf5")), size)
                storage.update_episodes(group)
            storage.update_metadata(
                {"dataset_id": dataset_id, "minari_version": minari.__version__, **metadata}
            )
        except OSError as error:
            raise OSError(
                f"cannot write the dataset in {root}: {error.strerror or error}; "
                "free some space, or set MINARI_DATASETS_PATH to another folder"
            ) from error
        folder = vacant_folder(dataset_id)
        namespace = dataset_id.rpartition("/")[0]
        if namespace and Path(namespace) not in map(Path, list_local_namespaces()):
            create_namespace(namespace)
        move(staged, folder)
    return folder


def add_metadata(folder: Path, entries: Mapping[str, Any]) -> None:
    """Minari's own call for this writes in place, where a crash would spoil the dataset."""
    path = folder / DATA / METADATA_FILE_NAME
    with atomic(path) as partial:
        partial.write_text(json.dumps(json.loads(path.read_bytes()) | dict(entries)))


def _grouped(episodes: Iterable[EpisodeBuffer]) -> Iterator[tuple[list[EpisodeBuffer], int]]:
    """Groups of episodes, each with a size in bytes that it will not pass on disk."""
    group: list[EpisodeBuffer] = []
    size = 0
    for episode in episodes:
        arrays: list[Any] = [episode.observations, episode.actions, episode.rewards]
        arrays += [episode.terminations, episode.truncations, *(episode.infos or {}).values()]
        group.append(episode)
        size += sum(2 * array.nbytes + _BYTES_AN_ARRAY for array in arrays)  # HDF5 pads its chunks
        if size >= _BYTES_A_WRITE:
            yield group, size
            group, size = [], 0
    if group:
        yield group, size


def _check_room(path: Path, size: int) -> None:
    """Raise unless the file can grow by `size` bytes. HDF5 crashes the process when a write fails.

    Only writing them shows that neither the disk, a quota nor a limit on files' sizes is in the way.
    """
    length = path.stat().st_size
    with path.open("ab") as file:
        for _ in range(size // len(_FILLER) + 1):
            file.write(_FILLER)
    os.truncate(path, length)
