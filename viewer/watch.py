"""`watch`: from a user's arguments to a window or a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pargym.envs.drawing import has_display
from pargym.envs.lookup import make_game
from pargym.errors import UsageError, integer
from pargym.files import PathLike, target
from pargym.rollouts.given_env import check_given_env
from pargym.rollouts.seeds import DEFAULT_SEED
from pargym.streams import check_seed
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
) -> Path | None:
    """Show policies side by side on the episodes that `compare` plays; with none given, par.

    `record` names a .gif or .mp4 to write instead of opening a window. Its path is returned, which a
    notebook shows as the animation.
    `explain` shows each policy's reasoning, and `step` skips that many moves of the first episode.
    """
    check_given_env(env)
    game = make_game(env, env_kwargs)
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
    race = Race(game, line_up(policies, game), seed)
    if path is None:
        race_window.show(race, episodes, step, explain)
        return None
    if is_still:
        recording.photograph(race, step, explain, path)
    else:
        recording.record(race, episodes, step, explain, path)
    return RecordingPath(path)
