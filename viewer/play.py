"""`play`: a game by hand, in a window."""

from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import closing
from typing import Any

from pargym.agents.policy_lookup import resolve
from pargym.envs.drawing import Canvas, Drag, Point, Window, has_display, view_of
from pargym.envs.drawing.colours import INK, NOTICE
from pargym.envs.drawing.layout import GAP
from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.errors import UsageError
from pargym.randomness.seeds import DEFAULT_SEED
from pargym.randomness.streams import SEED_LIMIT, check_seed
from pargym.solvers import par_name
from pargym.solvers.catalog import judge_of
from pargym.viewer import race_window
from pargym.viewer.controls import Controls, controls_for
from pargym.viewer.human_episode import HumanEpisode, Par
from pargym.viewer.race import Race, line_up
from pargym.viewer.stage import draw_turn
from pargym.viewer.widgets import (
    FPS,
    IDLE_FPS,
    LINE,
    QUIT_KEYS,
    ZOOM,
    draw_keys,
    draw_status,
    figure,
    keys_height,
)
from pargym.viewer.worker import Worker

_KEYS = {"H": "hint", "U": "undo", "R": "restart", "N": "next seed", "Q": "quit"}
_BRISK = 1.6  # a hand waits less gladly than an audience
_NAMEPLATE = Point(GAP, LINE + GAP)
_CARD = _NAMEPLATE + Point(0, LINE)


def play(env: Any, *, seed: int = DEFAULT_SEED, env_kwargs: Mapping[str, Any] | None = None) -> str:
    """Play until the window closes. Returns a line with the last episode's return, and par's."""
    game, seed = make_game(env, env_kwargs), check_seed(seed)
    if not has_display():
        raise UsageError("there is no display to play on; run this on a desktop, or use watch with --record")
    with closing(Worker()) as worker, closing(Window(game.id, ZOOM)) as window:
        screen = PlayScreen(game, seed, worker)
        while not (window.dismissed or screen.is_over):
            screen.draw(window.canvas(screen.size))
            screen.advance(window.present(IDLE_FPS if screen.is_still else FPS))
            for given in window.inputs():
                if given == "m" and (replay := screen.replay()):
                    race_window.review(replay, window)
                else:
                    screen.receive(given)
        return screen.result


def _rehearse(game: Game) -> None:
    """Draw one move unseen. Whatever that compiles would otherwise wait until par has compiled."""
    hand = HumanEpisode(game, 0)
    hand.move(int(hand.turn.snapshot.info["action_mask"].argmax()))
    draw_turn(Canvas.blank(view_of(game).size, 0.25), "", hand.last_move or hand.turn, 0.5)


class PlayScreen:
    """The player's episode, its picture and its keys."""

    _hand: HumanEpisode
    _progress: float  # of the last move's animation
    _controls: Controls[Any]
    _par: Par | None
    _hint: Future[int] | None

    def __init__(self, game: Game, seed: int, worker: Worker) -> None:
        self._game, self._view, self._worker = game, view_of(game), worker
        par = par_name(game)
        self._par_player = None if par is None else resolve(par, game)
        self.is_over = False
        _rehearse(game)
        self._deal(seed)
        self._keys = self._controls.keys | _KEYS
        self._is_judged = judge_of(game) is not None
        width = self._view.size.x + 2 * GAP
        self._foot = _CARD.y + self._view.size.y
        self.size = Point(width, self._foot + LINE + GAP + keys_height(width, self._keys))

    @property
    def is_still(self) -> bool:
        return self._progress >= 1

    @property
    def result(self) -> str:
        turn = self._hand.turn
        yours = f"Your return{'' if turn.is_last else ' so far'}: {figure(turn.earned)}."
        if self._par is None:
            return yours
        par = "still playing" if self._par_return is None else figure(self._par_return)
        return f"{yours} Par ({self._par.name}): {par}."

    def replay(self) -> Race | None:
        """The finished episode as a race of one, if anything can judge its moves."""
        if not (self._is_judged and self._hand.turn.is_last):
            return None
        actions = list(self._hand.actions)
        players = line_up({"You": lambda _observation, info: actions[info["step"]]}, self._game)
        return Race(self._game, players, self._seed)

    def advance(self, elapsed: float) -> None:
        self._progress += _BRISK * elapsed / self._view.seconds_a_move
        self._par_return = self._par.poll() if self._par else None

    def receive(self, given: str | Drag) -> None:
        turn = self._hand.turn
        if given in QUIT_KEYS:
            self.is_over = True
        elif given == "n":
            self._deal((self._seed + 1) % SEED_LIMIT)
        elif given == "r":
            self._restart()
        elif given in ("u", "backspace"):
            self._hand.undo()
            self._forget_intentions()
        elif turn.is_last:
            return
        elif given == "h":
            self._hint = self._hint or (self._par.hint(turn) if self._par else None)
        elif (action := self._action(given)) is not None:
            self._hand.move(action)
            self._forget_intentions()
            self._progress = 0.0

    def draw(self, canvas: Canvas) -> None:
        hand, width = self._hand, self.size.x
        offer = "M reviews your mistakes" if self._is_judged and hand.turn.is_last else ""
        draw_status(canvas, width, f"{self._game.id} · seed {self._seed}", offer)
        hint = self._hint.result() if self._hint and self._hint.done() else None
        draw_turn(canvas.at(_NAMEPLATE), "You", hand.last_move or hand.turn, self._progress)
        if self.is_still:
            self._controls.draw(canvas.at(_CARD), hand.turn.snapshot, hint)
        place, colour = (width / 2, self._foot + (LINE + GAP) / 2), INK if hand.turn.is_last else NOTICE
        canvas.text(self._message(hint), place, 16, colour, bold=True, width=width - 2 * GAP)
        draw_keys(canvas.at((0, self._foot + LINE + GAP)), width, self._keys)

    def _message(self, hint: int | None) -> str:
        hand, names = self._hand, self._game.action_names
        if hand.turn.is_last:
            return self.result
        if self._hint:
            return "Par is thinking…" if hint is None else f"Par would play {names[hint]}."
        if hand.last_move and hand.turn.snapshot.info["illegal"]:
            return f"{names[hand.last_move.action]} was illegal, and took a step."
        return "" if self._par else "This size has no par, and so no hints."

    def _action(self, given: str | Drag) -> int | None:
        snapshot = self._hand.turn.snapshot
        if isinstance(given, Drag):
            return self._controls.on_drag(Drag(given.start - _CARD, given.end - _CARD), snapshot)
        return self._controls.on_key(given, snapshot)

    def _deal(self, seed: int) -> None:
        self._seed, self._par_return = seed, None
        self._restart()
        self._par = Par(self._game, self._par_player, seed, self._worker) if self._par_player else None

    def _restart(self) -> None:
        self._hand, self._progress = HumanEpisode(self._game, self._seed), 1.0
        self._forget_intentions()

    def _forget_intentions(self) -> None:
        """A hint and a half-made move belong to one position."""
        self._hint = None
        self._controls = controls_for(self._view)
