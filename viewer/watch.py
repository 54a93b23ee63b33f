"""`watch`: from a user's arguments to a window or a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pargym.envs.drawing import has_display
from pargym.envs.sources.positions import parse_positions
from pargym.envs.sources.source import make_source
from pargym.errors import UsageError, integer
from pargym.files import PathLike, target
from pargym.policies.text.player import announce_calls
from pargym.randomness.seeds import DEFAULT_SEED
from pargym.randomness.streams import check_seed
from pargym.viewer import race_window, recording
from pargym.viewer.inline import RecordingPath
from pargym.viewer.race import Race, line_up
from pargym.viewer.video import SUFFIXES


def watch(
    env: Any,
    policies: Any = None,
    *,
    episodes: int = 1,
    seed: int = DEFAULT_SEED,
    env_kwargs: Mapping[str, Any] | None = None,
    record: PathLike | None = None,
    explain: bool = False,
    step: int = 0,
    position: Mapping[str, Any] | None = None,
) -> Path | None:
    """Show policies side by side, on the episodes that `compare` plays.

    Args:
        env: Anything that `compare` takes as its env. One that is not our game is shown by its own
            `rgb_array`, or else by its text, or else by its observation.
        policies: One policy, a list of them, or a dict that names them, as `compare` takes. Par by default.
        episodes: How many episodes to show, on consecutive seeds.
        seed: The first episode's seed.
        env_kwargs: The env's options, if `env` is an id.
        record: A `.gif` or `.mp4` to write instead of opening a window, or a `.png` for one frame.
        explain: Whether to show each policy's reasoning, and the verdict on each move.
        step: How many moves of the first episode to skip.
        position: Where every episode starts, as a dict that `reset(options=)` takes.

    Returns:
        The path of `record`, which a notebook shows as the animation. None for a window.

    Raises:
        UsageError: An argument is wrong, or there is no display and no `record`.

    Example:
        >>> pargym.watch("Hanoi-v0", ["recursive", "pretrained"], explain=True, record="race.gif")
    """
    source = make_source(env, env_kwargs)
    episodes, seed, step = integer("episodes", episodes, 1), check_seed(seed), integer("step", step, 0)
    if record is None and not has_display():
        raise UsageError(
            'there is no display to show on; write a file with --record out.gif (record="out.gif")'
        )
    path = None if record is None else target(record, (".png", *SUFFIXES))
    is_still = path is not None and path.suffix.lower() == ".png"
    if is_still and episodes > 1:
        raise UsageError(
            "a .png holds one frame of one episode; choose it with --seed and --step, or write a .gif"
        )
    start = None if position is None else parse_positions(source, {"position": position})[0]
    players = line_up(policies, source)
    if source.own_seeds and seed == DEFAULT_SEED:
        seed = source.own_seeds[0]
    announce_calls(players.values(), episodes, varied=start is not None)
    race = Race(source, players, seed, start)
    if path is None:
        race_window.show(race, episodes, step, explain)
        return None
    if is_still:
        recording.photograph(race, step, explain, path)
    else:
        recording.record(race, episodes, step, explain, path)
    return RecordingPath(path)
