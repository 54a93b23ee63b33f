"""Record the GIFs of the README and the game pages. Name some to make only those."""

import sys
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from pargym.envs.lookup import make_game
from pargym.randomness.seeds import DEFAULT_SEED
from pargym.viewer.race import Race, line_up
from pargym.viewer.recording import frames, scenes
from pargym.viewer.video import write_video

FOLDER = Path(__file__).parents[1] / "docs/images"


class Clip(NamedTuple):
    env: str
    policies: Any
    explain: bool = True
    seed: int = DEFAULT_SEED
    first_step: int = 0
    steps: int | None = None


CLIPS = {
    "race": Clip("BricRobo", {"trained agent": "pretrained", "par: optimal": "optimal"}, explain=False),
    "hanoi": Clip("Hanoi", "recursive"),
    "bricrobo": Clip("BricRobo", "maze"),
    "wator": Clip("WaTor", "scent", first_step=60, steps=50),
    "slide2048": Clip("Slide2048", "root-focused", first_step=30, steps=3),
}


def record(clip: Clip, path: Path) -> None:
    game = make_game(clip.env)
    race = Race(game, line_up(clip.policies, game), clip.seed)
    shown = islice(scenes(race, clip.first_step, clip.explain), clip.steps)
    write_video((frame for _, frame in frames(shown, clip.explain)), path)
    print(f"{path.name}: {path.stat().st_size / 1000:,.0f} kB")


if __name__ == "__main__":
    for name in sys.argv[1:] or CLIPS:
        record(CLIPS[name], FOLDER / f"{name}.gif")
