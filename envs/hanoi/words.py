"""Hanoi in words."""

import re

RULES = """
This is the Tower of Hanoi, with {pegs} pegs named {names}, and {disks} disks. The disks are numbered by \
size, and disk 1 is the smallest. A position lists each peg's disks from the bottom to the top.

A move takes the top disk of one peg and puts it on another peg. Its name is the two pegs: AB moves a disk \
from A to B. A move is illegal if its first peg is empty, or if it would put a disk on a smaller one. An \
illegal move changes nothing.

Bring all the disks to peg {goal} in as few moves as you can. Each move, legal or not, costs 1 point.
"""


def spelling(name: str) -> str:
    """Pegs go by their letters, by numbers from 1 in a sentence, and by numbers from 0 in a triple."""
    source, target = map(str.lower, name)
    i, j = (ord(letter) - ord("a") for letter in (source, target))
    disk = r"(?:the )?(?:top |smallest |largest )?dis[kc] (?:(?:dis[kc] )?\d+ )?"
    peg = "(?:peg |rod |tower )"
    by_letter = rf"(?:from )?{peg}?{source} ?(?:(?:on)?to ?)?{peg}?{target}"
    by_number = rf"(?:from {peg}?|{peg}){i + 1} (?:on)?to {peg}?{j + 1}"
    return rf"(?:{disk})?(?:{by_letter}|{by_number})|\d+x{i}x{j}"


def named_disk(words: str) -> str | None:
    """The disk's number in a move that `spelling` matches, if it has one."""
    found = re.search(r"(?:^|dis[kc] )0*(\d+)", words)
    return found[1] if found else None
