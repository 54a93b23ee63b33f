"""The Tower of Hanoi on three pegs, by recursion."""

Move = tuple[int, int]  # from one peg to another; the pegs are 0, 1 and 2


def move_tower(disks: int, source: int, target: int) -> list[Move]:
    """The moves that carry a tower from one peg to another."""
    if disks == 0:
        return []
    spare = 3 - source - target
    clear_the_way = move_tower(disks - 1, source, spare)
    pile_back_on = move_tower(disks - 1, spare, target)
    return [*clear_the_way, (source, target), *pile_back_on]


def gather(pegs: list[int], target: int) -> list[Move]:
    """The same idea from any position. `pegs` has each disk's peg, smallest disk first."""
    if not pegs:
        return []
    *smaller, source = pegs
    if source == target:  # the largest disk need never move
        return gather(smaller, target)
    spare = 3 - source - target
    clear_the_way = gather(smaller, spare)
    pile_back_on = move_tower(len(smaller), spare, target)
    return [*clear_the_way, (source, target), *pile_back_on]
