"""2048's rules. A board is each cell's exponent, row by row, and 0 where it is empty."""

import numpy as np

from pargym.compiling.decorators import inline
from pargym.envs.game import DOWN, LEFT, UP
from pargym.randomness.streams import draw, pick, pick_again
from pargym.types import Array, Record

MAX_SIDE = 6
WINNING_EXPONENT = 11
MAX_STALLS = 100  # illegal actions in a row
FOURS_ONE_IN = 10
NEW_TILES = ((1, 1 - 1 / FOURS_ONE_IN), (2, 1 / FOURS_ONE_IN))  # each one's exponent and chance

CONFIG = np.dtype([("rows", "i8"), ("cols", "i8")])

# The four cases of root/focused merging.
PASS, SHIFT, MERGE, SETTLE = range(4)


@inline
def case_of(root_tile: int, focused_tile: int) -> int:
    if focused_tile == 0:
        return PASS
    if root_tile == 0:
        return SHIFT
    return MERGE if root_tile == focused_tile else SETTLE


@inline
def compare_once(board: Array, root: int, focused: int, stride: int) -> tuple[int, int, int, int]:
    """One comparison of root/focused merging: its case, the next root and focused, and its score."""
    case, score = case_of(board[root], board[focused]), 0
    if case == SHIFT:  # root stays, because it may still merge
        board[root], board[focused] = board[focused], 0
    elif case == MERGE:  # root moves on, so that nothing merges twice
        board[root], board[focused] = board[root] + 1, 0
        score = 1 << board[root]
    if case in (MERGE, SETTLE):
        root += stride
    if case != SETTLE or root == focused:
        focused += stride
    return case, root, focused, score


@inline
def slide_line(board: Array, wall: int, stride: int, length: int) -> int:
    """Slide the line that starts at cell `wall` towards that cell, and return the score."""
    root, focused, total = wall, wall + stride, 0
    while focused != wall + length * stride:
        _, root, focused, score = compare_once(board, root, focused, stride)
        total += score
    return total


@inline
def lines_of(config: Record, action: int) -> tuple[int, int, int, int, int]:
    """A slide's lines: their count, the first's wall cell, the gap between them, their stride and length."""
    rows, cols = config.rows, config.cols
    if action == UP:
        return cols, 0, 1, cols, rows
    if action == DOWN:
        return cols, (rows - 1) * cols, 1, -cols, rows
    if action == LEFT:
        return rows, 0, cols, 1, cols
    return rows, cols - 1, cols, -1, cols


@inline
def slide_board(config: Record, board: Array, action: int) -> int:
    count, wall, gap, stride, length = lines_of(config, action)
    score = 0
    for line in range(count):
        score += slide_line(board, wall + line * gap, stride, length)
    return score


@inline
def can_slide(config: Record, board: Array, action: int) -> bool:
    """A slide changes the board just where some tile can shift or merge into its neighbour."""
    count, wall, gap, stride, length = lines_of(config, action)
    for line in range(count):
        for k in range(length - 1):
            near = wall + line * gap + k * stride
            if case_of(board[near], board[near + stride]) in (SHIFT, MERGE):
                return True
    return False


@inline
def legal_actions(config: Record, board: Array) -> int:
    legal = 0
    for action in range(4):
        legal |= can_slide(config, board, action) << action
    return legal


@inline
def draw_tile(slot: Record, empty_cells: int) -> tuple[int, int]:
    """Which of the empty cells gets the new tile, counting row by row, and its exponent."""
    word = draw(slot)
    return pick(word, empty_cells), 1 + (pick_again(word, FOURS_ONE_IN) == 0)


@inline
def add_tile(board: Array, slot: Record) -> None:
    empty_cells = 0
    for cell in range(len(board)):
        empty_cells += board[cell] == 0
    countdown, exponent = draw_tile(slot, empty_cells)
    for cell in range(len(board)):
        empty = board[cell] == 0
        board[cell] += exponent * (empty & (countdown == 0))
        countdown -= empty


@inline
def reset(_config: Record, board: Array, slot: Record) -> None:
    slot.score = slot.stalls = 0
    for cell in range(len(board)):
        board[cell] = 0
    add_tile(board, slot)
    add_tile(board, slot)


@inline
def step(config: Record, board: Array, slot: Record, action: int, legal: bool) -> int:
    score = 0
    if legal:
        score = slide_board(config, board, action)
        add_tile(board, slot)
    return count_move(slot, score, legal)


@inline
def count_move(slot: Record, score: int, legal: bool) -> int:
    slot.score += score
    slot.stalls = 0 if legal else slot.stalls + 1
    return score


@inline
def update_status(config: Record, board: Array, slot: Record, info_values: Array) -> None:
    conclude(slot, info_values, legal_actions(config, board), highest(board))


@inline
def highest(board: Array) -> int:
    top = board[0]
    for cell in range(len(board)):
        top = max(top, board[cell])
    return top


@inline
def conclude(slot: Record, info_values: Array, legal: int, top_exponent: int) -> None:
    slot.legal = legal
    slot.terminated = legal == 0
    slot.truncated |= slot.stalls >= MAX_STALLS
    slot.success = top_exponent >= WINNING_EXPONENT
    info_values[0] = slot.score
    info_values[1] = 1 << top_exponent
