"""The card beside a lane: the overlay, the policy's ratings of the actions, and the verdict."""

import textwrap

import numpy as np

from pargym.envs.drawing import Canvas, Rect
from pargym.envs.drawing.colours import ACCENT, BAD, FAINT, GOOD, INK, MUTED, PAPER, Colour, mix
from pargym.evaluation.reports.documents import printable
from pargym.viewer.explaining import MOVES_SHOWN, Explanation, Ratings, Verdict
from pargym.viewer.replay import Turn
from pargym.viewer.widgets import draw_bar, figure

WIDTH = 310

_TITLE = 30
_ROW = 24
_MAX_ROWS = 10
_VERDICT_HEIGHT = 96
_REPLY_LINE = 17
_REPLY_WIDTH = 40  # in characters


def draw_panel(canvas: Canvas, card: Rect, turn: Turn, explanation: Explanation, beat: int) -> None:
    overlay, ratings = explanation.overlay, explanation.ratings
    canvas.box(card, PAPER, 10)
    room = card.inflate(-32, -24)
    if explanation.verdicts:
        height = _VERDICT_HEIGHT + _ROW * bool(explanation.estimator)
        room.h -= height
        _draw_verdicts(canvas, Rect(room.bottomleft, (room.w, height)), turn, explanation)
    if ratings:
        room = _draw_ratings(canvas, _titled(canvas, room, ratings.title), turn, ratings)
    if turn.reply is not None:
        _draw_reply(canvas, _titled(canvas, room, "The reply"), turn.reply)
    elif overlay:
        overlay.draw_panel(canvas, _titled(canvas, room, overlay.title), beat)
    elif not ratings:
        remark = "The episode is over." if turn.is_last else "This policy does not show its reasons."
        canvas.text(remark, room.center, 14, MUTED, width=room.w)


def _titled(canvas: Canvas, room: Rect, title: str) -> Rect:
    canvas.text(title, room.topleft, 15, anchor="topleft", bold=True, width=room.w)
    return Rect(room.left, room.top + _TITLE, room.w, room.h - _TITLE)


def _draw_reply(canvas: Canvas, room: Rect, reply: str) -> None:
    """As much of its end as fits, since that is where the move is."""
    count = int(room.h // _REPLY_LINE)
    paragraphs = reply[-count * _REPLY_WIDTH :].strip().splitlines()
    lines = [
        line for text in paragraphs for line in textwrap.wrap(printable(text.expandtabs()), _REPLY_WIDTH)
    ]
    if len(lines) > count or len(reply) > count * _REPLY_WIDTH:
        lines = ["…", *lines[1 - count :]]
    for row, line in enumerate(lines or ["(empty)"]):
        canvas.text(line, (room.left, room.top + row * _REPLY_LINE), 13, anchor="topleft", width=room.w)


def _draw_ratings(canvas: Canvas, room: Rect, turn: Turn, ratings: Ratings) -> Rect:
    """Draw a bar for each action, or for the best few, and return the room that is left."""
    legal = turn.snapshot.info["action_mask"].astype(np.bool_)
    values = np.where(legal, ratings.values, -np.inf).astype(float)  # pygame refuses a float32
    shown = np.sort(np.argsort(-values, kind="stable")[:_MAX_ROWS])
    if ratings.are_chances:
        shares = values
    else:  # values have no natural zero, so the bars show how they differ
        finite = values[np.isfinite(values)]
        low, high = finite.min(initial=np.inf), finite.max(initial=-np.inf)
        shares = 0.2 + 0.8 * (values - low) / (high - low) if high > low else np.ones(len(values))
    for row, action in enumerate(shown.tolist()):
        y, chosen = room.top + row * _ROW + 8, action == turn.action
        name, colour = turn.snapshot.game.action_names[action], INK if legal[action] else MUTED
        canvas.text("▶" * chosen, (room.left, y), 11, ACCENT, anchor="midleft")
        canvas.text(name, (room.left + 14, y), 14, colour, anchor="midleft", bold=chosen, width=66)
        label = "illegal"
        if legal[action] and not np.isfinite(values[action]):  # a user's network can diverge
            label = str(values[action])
        elif legal[action]:
            label = f"{values[action]:.0%}" if ratings.are_chances else figure(values[action])
            bar = Rect(room.left + 84, y - 7, room.w - 164, 14)
            draw_bar(canvas, bar, shares[action], ACCENT if chosen else mix(ACCENT, PAPER, 0.55))
        canvas.text(label, (room.right, y), 14, colour, anchor="midright", bold=chosen, width=74)
    used = len(shown) * _ROW + 6
    return Rect(room.left, room.top + used, room.w, room.h - used)


def _draw_verdicts(canvas: Canvas, room: Rect, turn: Turn, explanation: Explanation) -> None:
    verdicts, estimator = explanation.verdicts, explanation.estimator
    canvas.box(Rect(room.topleft, (room.w, 1)), FAINT)
    if not turn.is_last:
        now, place = verdicts[-1], (room.left, room.top + 20)
        remark, colour = _remark(turn, now, is_estimate=bool(estimator))
        canvas.text(remark, place, 15, colour, anchor="midleft", bold=True, width=room.w)
        if estimator and now.regret and not turn.is_unreadable:
            loss = f"{estimator} estimates a loss of {figure(float(f'{now.regret:.2g}'))}"
            canvas.text(loss, (room.left, room.top + 20 + _ROW), 14, colour, anchor="midleft", width=room.w)

    # A stroke for each recent move: a stub if it was best, and otherwise as tall as its regret.
    pitch, worst = room.w / MOVES_SHOWN, max(verdict.regret for verdict in verdicts) or 1
    for index, verdict in enumerate(verdicts):
        height = 4 if verdict.was_optimal else 12 + 22 * verdict.regret / worst
        stroke = Rect(room.left + index * pitch, room.bottom - 22 - height, pitch - 2, height)
        canvas.box(stroke, GOOD if verdict.was_optimal else BAD, 1)
    count = f"{sum(not v.was_optimal for v in verdicts)} of the last {len(verdicts)}"
    summary = f"mistakes: {count}, regret {figure(sum(v.regret for v in verdicts))}"
    if estimator:
        summary = f"estimated blunders: {count}"
    canvas.text(summary, room.bottomleft, 13, MUTED, anchor="bottomleft", width=room.w)


def _remark(turn: Turn, verdict: Verdict, *, is_estimate: bool) -> tuple[str, Colour]:
    if turn.is_unreadable:
        return f"✗ No readable move. Best: {turn.snapshot.game.action_names[verdict.best_action]}", BAD
    if turn.is_voided:
        return "✗ The move as written does not fit the position", BAD
    return _estimated_remark(turn, verdict) if is_estimate else _exact_remark(turn, verdict)


def _exact_remark(turn: Turn, verdict: Verdict) -> tuple[str, Colour]:
    names = turn.snapshot.game.action_names
    if verdict.was_optimal:
        return f"✓ {names[turn.action]} is a best move", GOOD
    return f"✗ {names[turn.action]}: regret {figure(verdict.regret)}. Best: {names[verdict.best_action]}", BAD


def _estimated_remark(turn: Turn, verdict: Verdict) -> tuple[str, Colour]:
    names = turn.snapshot.game.action_names
    if not verdict.was_optimal:
        return f"✗ {names[turn.action]} is a blunder. Better: {names[verdict.best_action]}", BAD
    if not turn.snapshot.info["action_mask"][turn.action]:
        return f"{names[turn.action]} is illegal", MUTED
    if verdict.regret:
        return f"{names[turn.action]} is no clear blunder", MUTED
    return f"✓ {names[turn.action]} looks best", GOOD
