"""Hanoi in words."""

RULES = """
This is the Tower of Hanoi, with {pegs} pegs named {names}, and {disks} disks. The disks are numbered by \
size, and disk 1 is the smallest. A position lists each peg's disks from the bottom to the top.

A move takes the top disk of one peg and puts it on another peg. Its name is the two pegs: AB moves a disk \
from A to B. A move is illegal if its first peg is empty, or if it would put a disk on a smaller one. An \
illegal move changes nothing.

Bring all the disks to peg {goal} in as few moves as you can. Each move, legal or not, costs 1 point.
"""


def spelling(name: str) -> str:
    source, target = map(str.lower, name)
    disk = r"(?:(?:the )?(?:top |smallest |largest )?dis[kc] (?:\d+ )?)?"
    peg = "(?:peg |rod |tower )?"
    return rf"{disk}(?:from )?{peg}{source} ?(?:(?:on)?to ?)?{peg}{target}"
