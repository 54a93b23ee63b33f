"""BricRobo in words."""

RULES = """
You drive a rover over a field of circles, with {rows} rows and {cols} columns. Rows are numbered from 0 \
at the top, and columns from 0 at the left. Each circle has a colour: R is red, G green, B blue and Y \
yellow. These are the rows, from the top:
{field}

On the field stand a black block and coloured blocks, {blocks} in this game. Carry each coloured block to \
any circle of its own colour, and then drive to the goal.

- Up, right, down and left drive to the next circle.
- The rover begins at the start, which is left of row {entry_row}, column 0. It may drive back there.
- An empty rover lifts a coloured block by driving onto its circle. It carries one block at a time.
- The rover can never drive onto the black block. While it carries a block, it cannot drive onto any \
other.
- "set down" puts the carried block on the rover's circle. The rover then drives off without it.
- Right from any circle of the last column is the goal. That move is legal only when every coloured block \
stands on its own colour.

Each move costs 1 point, and an illegal one changes nothing else. Setting a block down on its own colour \
earns {bonus} points, and lifting it from there loses them again. Reaching the goal earns {bonus} points \
and ends the game.
"""

SPELLINGS = {"set down": r"(?:set|put) (?:it |(?:the )?(?:\w+ )?block )?down"}
