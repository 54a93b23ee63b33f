"""A race as a file."""

from collections.abc import Iterable, Iterator
from itertools import chain, count, groupby, repeat
from pathlib import Path

from pargym.envs.drawing import Canvas, fitting_scale, view_of
from pargym.hints import Array
from pargym.progress import progress
from pargym.viewer.race import Race, Scene
from pargym.viewer.stage import Stage
from pargym.viewer.video import FPS, write_video

SMOOTH_SECONDS = 60  # an episode that lasts longer goes on at one frame a step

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


def scenes(race: Race, first_step: int, explain: bool) -> Iterator[Scene]:
    for step in count(first_step):
        yield (scene := race.scene(step, explain))
        if scene.is_last:
            return


def frames(scenes: Iterable[Scene], explain: bool) -> Iterator[tuple[Scene, Array]]:
    """One episode's frames, each with its scene."""
    shown = 0.0
    for scene in scenes:
        stage = Stage(scene, explain, {})
        scale = min(view_of(scene.game).zoom, fitting_scale(stage.size))
        times: Iterable[float] = [0]
        if scene.is_last:
            times = repeat(0, round(_LAST_REST * FPS))
        elif shown < SMOOTH_SECONDS:
            length = round(scene.seconds * FPS)
            rest = repeat(0, 0 if shown else round(_REST * FPS))
            times = chain(rest, (scene.seconds * k / length for k in range(length)))
        shown += scene.seconds
        for seconds, same in groupby(times):
            canvas = Canvas.blank(stage.size, scale)
            stage.draw(canvas, scene, seconds)
            frame = canvas.pixels()
            yield from ((scene, frame) for _ in same)
