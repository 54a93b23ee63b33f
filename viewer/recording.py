"""A race as a file."""

from collections.abc import Iterable, Iterator
from itertools import chain, count, groupby, repeat
from pathlib import Path

from pargym.envs.drawing import Canvas, fitting_scale
from pargym.files import atomic
from pargym.progress import progress
from pargym.types import Array
from pargym.viewer.other_envs import view_of
from pargym.viewer.race import Race, Scene
from pargym.viewer.stage import Stage
from pargym.viewer.video import FPS, write_video

SMOOTH_SECONDS = 60  # an episode that lasts longer goes on at one frame a step, except at its blunders

_REST = 0.5  # seconds on the first position
_LAST_REST = 1.5  # and on the last


def record(race: Race, episodes: int, step: int, explain: bool, path: Path) -> None:
    with progress("recording", episodes) as bar:

        def all_frames(race: Race, step: int) -> Iterator[Array]:
            for episode in range(episodes):
                if episode:
                    race, step = race.following(), 0
                for scene, frame in frames(scenes(race, step, explain), explain):
                    bar.update(episode, f"step {scene.step:,}")
                    yield frame

        write_video(all_frames(race, step), path)


def photograph(race: Race, step: int, explain: bool, path: Path) -> None:
    """One frame: the position after `step` moves, with the thinking about the next one at its last stage."""
    scene = race.scene(step, explain)
    with atomic(path) as partial:
        partial.write_bytes(_drawn(scene, explain, scene.stops[-1]).png())


def scenes(race: Race, first_step: int, explain: bool) -> Iterator[Scene]:
    for step in count(first_step):
        yield (scene := race.scene(step, explain))
        if scene.is_last:
            return


def frames(scenes: Iterable[Scene], explain: bool) -> Iterator[tuple[Scene, Array]]:
    """One episode's frames, each with its scene."""
    shown = 0.0
    for scene in scenes:
        times: Iterable[float] = [0]
        if scene.is_last:
            times = repeat(0, round(_LAST_REST * FPS))
        elif shown < SMOOTH_SECONDS or scene.has_blunder:
            length = round(scene.seconds * FPS)
            rest = repeat(0, 0 if shown else round(_REST * FPS))
            times = chain(rest, (scene.seconds * k / length for k in range(length)))
        shown += scene.seconds
        for seconds, same in groupby(times):
            frame = _drawn(scene, explain, seconds).packed()
            yield from ((scene, frame) for _ in same)


def _drawn(scene: Scene, explain: bool, seconds: float) -> Canvas:
    stage = Stage(scene, explain, {})
    canvas = Canvas.blank(stage.size, min(view_of(scene.game).zoom, fitting_scale(stage.size)))
    stage.draw(canvas, scene, seconds)
    return canvas
