"""The rules. A position is nine cells, row by row: the tiles 1 to 8, and 0 for the gap."""

from pargym.authoring import Array, Record, inline, random_below

UP, RIGHT, DOWN, LEFT = range(4)
OFFSETS = (-3, 1, 3, -1)  # how far each action moves the gap along the cells


@inline
def gap_of(cells: Array) -> int:
    for cell in range(8):
        if cells[cell] == 0:
            return cell
    return 8


@inline
def is_solved(cells: Array) -> bool:
    misplaced = 0
    for cell in range(8):
        misplaced += cells[cell] != cell + 1
    return misplaced == 0


@inline
def is_solvable(cells: Array) -> bool:
    """A move changes the number of pairs that are out of order by 0 or 2, and the goal has none."""
    pairs = 0
    for later in range(9):
        for earlier in range(later):
            pairs += cells[earlier] > cells[later] > 0
    return pairs % 2 == 0


@inline
def slide(cells: Array, action: int) -> None:
    gap = gap_of(cells)
    cells[gap], cells[gap + OFFSETS[action]] = cells[gap + OFFSETS[action]], 0


@inline
def moves_of(cells: Array) -> int:
    row, column = divmod(gap_of(cells), 3)
    return (row > 0) << UP | (column < 2) << RIGHT | (row < 2) << DOWN | (column > 0) << LEFT


@inline
def reset(config: Record, cells: Array, slot: Record) -> None:
    while True:
        for cell in range(9):  # put each new number in a random place, and what was there at the end
            place = random_below(slot, cell + 1)
            cells[cell] = cells[place]
            cells[place] = cell
        if is_solvable(cells) and not is_solved(cells):
            return


@inline
def step(config: Record, cells: Array, slot: Record, action: int, legal: bool) -> int:
    if legal:
        slide(cells, action)
    return -1


@inline
def legal_actions(config: Record, observation: Array) -> int:
    return 0 if is_solved(observation) else moves_of(observation)


@inline
def update_status(config: Record, cells: Array, slot: Record, info_values: Array) -> None:
    slot.legal = legal_actions(config, cells)
    slot.terminated = slot.success = is_solved(cells)
