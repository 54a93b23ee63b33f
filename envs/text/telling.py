"""What a player in text is told."""

import numpy as np

from pargym.envs.game import Game
from pargym.errors import UsageError
from pargym.types import Array

ASK_FOR_MOVE = (
    "Each turn you get the position and the legal moves. You may think first. End your reply with a line "
    'that has "Move:" and then the name of one move. A reply with no clear move counts as an illegal move.'
)
ASK_FOR_PLAN = (
    "You get the starting position, and must give all your moves at once. You may think first. End your "
    'reply with "Plan:" and then the names of the moves in order, with commas between them.'
)


def rules_of(game: Game, request: str = ASK_FOR_MOVE) -> str:
    if not (rules := game.rules_in_words()):
        raise UsageError(f"{game.id} cannot be played in text until its class has rules_in_words()")
    limit = f" The game stops after {game.max_steps} moves, illegal ones included." if game.max_steps else ""
    return (
        f"{rules.strip()}\n\nThe names of the moves are: {', '.join(game.action_names)}.{limit}\n\n{request}"
    )


def position_of(game: Game, compact: Array, mask: Array, *, over: bool = False) -> str:
    legal = ", ".join(game.action_names[action] for action in np.flatnonzero(mask))
    return f"{game.describe(compact)}\nLegal moves: {'none' if over else legal}"
