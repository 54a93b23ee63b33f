"""Showing an env that is not one of our games: its own picture, or else its text, or else its observation."""

import contextlib
import io
import re
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from pargym.envs import drawing
from pargym.envs.drawing import Canvas, GameView, Motion, Rect
from pargym.envs.drawing.view import TextView
from pargym.envs.game import Snapshot
from pargym.envs.sources.source import EnvSource
from pargym.rollouts.env_rollout import EnvRollout
from pargym.types import Array

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_MOST_LETTERS = 2000


@dataclass(frozen=True)
class OtherEnv:
    """As much of a `Game` as the viewer asks for."""

    id: str
    action_names: tuple[str, ...]  # none, unless the actions are Discrete
    summary: str
    info_names: tuple[str, ...] = ()
    has_glimpses: bool = False

    @classmethod
    def of(cls, source: EnvSource) -> Any:
        """The source's game, or this in its place."""
        return source.game or cls(source.id, tuple(source.action_names().values()), source.title())

    def hides(self, steps: int) -> bool:
        return False

    def text(self, snapshot: Snapshot) -> str:
        return snapshot.info["picture"]


class OtherEnvView(TextView):
    def draw_board(self, canvas: Canvas, snapshot: Snapshot, motion: Motion | None) -> None:
        if isinstance(picture := snapshot.info["picture"], str):
            super().draw_board(canvas, snapshot, motion)
        else:
            canvas.image(picture, Rect((0, 0), picture.shape[1::-1]).fit(self.board))

    def outcome(self, snapshot: Snapshot) -> str:
        return (
            "Ended" if snapshot.terminated and not snapshot.info["is_success"] else super().outcome(snapshot)
        )


def view_of(game: Any) -> GameView[Any]:
    return OtherEnvView(game) if isinstance(game, OtherEnv) else drawing.view_of(game)  # type: ignore[arg-type]


def snapshot_of(game: Any, rollout: EnvRollout, illegal: bool) -> Snapshot:
    """The first episode's position. `compact` is what solvers read."""
    episode, rows = rollout.episodes[0], np.zeros(1, np.int64)
    masks = rollout.masks(rows)
    info = {
        "action_mask": np.ones(len(game.action_names), np.bool_) if masks is None else masks[0],
        "illegal": illegal,
        "is_success": bool(episode.info.get("is_success")),
        "picture": _picture(episode.env.unwrapped, episode.observation),
    }
    ended = bool(episode.terminated), bool(episode.truncated)
    return Snapshot(game, np.empty(0), {}, rollout.states(rows)[0], info, rollout.step, *ended)


def _picture(env: gym.Env[Any, Any], observation: Any) -> Array | str:
    modes, shown = env.metadata.get("render_modes") or [], None
    env.render_mode = next((mode for mode in ("rgb_array", "ansi") if mode in modes), None)
    if env.render_mode:
        shown = env.render()
    elif not modes and type(env).render is not gym.Env.render:  # many a first env just prints itself
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            shown = env.render()
        shown = printed.getvalue() if shown is None else shown
    if isinstance(shown, np.ndarray) and shown.ndim == 3:
        return np.array(shown[..., :3], np.uint8)
    with np.printoptions(precision=3, suppress=True, threshold=200, legacy="1.25"):
        text = _COLOUR_CODE.sub("", shown) if isinstance(shown, str) and shown.strip() else str(observation)
    return text[:_MOST_LETTERS].rstrip()
