"""The render modes, for all three interfaces. pygame loads only when a frame is drawn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

from gymnasium import logger

from pargym.envs.game import Game, Snapshot
from pargym.errors import one_of

if TYPE_CHECKING:
    from pargym.envs.drawing import EnvWindow

METADATA: dict[str, Any] = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 4}

# A window with more envs than this would show none of them legibly.
MAX_SHOWN = 16


class Drawable(Protocol):
    """What drawing needs of a batch."""

    @property
    def game(self) -> Game: ...

    @property
    def size(self) -> int: ...

    def snapshot(self, index: int) -> Snapshot: ...


def checked_render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render_mode", mode, METADATA["render_modes"])


class Renderer:
    def __init__(self, view: str | None = None) -> None:
        self._view = view  # in place of the game's own
        self._window: EnvWindow | None = None

    def render(self, batch: Drawable, env: Any) -> tuple[Any, ...]:
        """A frame, a text or None for each env, by the `render_mode` that `env` has now."""
        mode = checked_render_mode(env.render_mode)
        if mode is None:
            logger.warn("render() does nothing: make the env with a render_mode, such as 'rgb_array'")
            return (None,) * batch.size
        snapshots = map(batch.snapshot, range(batch.size))
        if mode == "ansi":
            return tuple(map(batch.game.text, snapshots))

        from pargym.envs import drawing

        if mode == "rgb_array":
            return tuple(drawing.frame(snapshot, self._view) for snapshot in snapshots)
        self._window = self._window or drawing.EnvWindow(
            batch.game.id, env.metadata["render_fps"], self._view
        )
        self._window.show([batch.snapshot(index) for index in range(min(batch.size, MAX_SHOWN))])
        return (None,) * batch.size

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_window": None}  # a copy opens a window of its own
