"""The sea to start from: a random one, or a text file's."""

import json
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from pargym.envs.wator import World
from pargym.envs.wator.game import WaTor
from pargym.envs.wator.options import MAX_SIDE, SeaOptions
from pargym.errors import UsageError

# Room for the largest sea in UTF-16, with spaces at the ends of its lines.
MAX_FILE_BYTES = 40 * 2**20

_LAYOUT = ("width", "height", "fish_density", "shark_density")
_RULES = tuple(field.name for field in fields(SeaOptions) if field.name not in _LAYOUT)


def make_world(options: Mapping[str, Any], seed: int, file: Path | None = None) -> World:
    allowed = _RULES if file else (*_LAYOUT, *_RULES)
    for name in options:
        if name not in allowed:
            sea = "a sea from a file" if file else "the sea"
            raise UsageError(f"{sea} has no option {name}; its options are {', '.join(allowed)}")
    game = WaTor(**options)  # for its checks and its defaults
    rules = {name: getattr(game, name) for name in _RULES}
    if file is None:
        world = World(game.width, game.height, seed, **rules)
        world.populate(game.fish_density, game.shark_density)
        return world
    try:
        return World.from_text(_read(file), seed, **rules)
    except UsageError as error:
        raise UsageError(f"{file}: {error}") from None


def _read(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{error.strerror}; give a text file of ., f and S") from None
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"it is over {MAX_FILE_BYTES >> 20} MiB; a sea is at most {MAX_SIDE:,} cells wide")
    return data.decode(json.detect_encoding(data), "replace")  # PowerShell's > writes UTF-16
