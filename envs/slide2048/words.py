"""2048 in words."""

RULES = """
This is the game 2048, on a board with {rows} rows and {cols} columns. A position lists the rows from the \
top. A number is a tile, and . is an empty cell.

A move slides every tile as far as it can go up, right, down or left. Two equal tiles that meet merge into \
one tile of twice the value, and you earn that value in points. A tile merges at most once in a move, and \
the tiles nearest the wall merge first. Then a new tile appears on a random empty cell: a 2 nine times in \
ten, and otherwise a 4.

A move that would change nothing is illegal, and brings no new tile. The game ends when no move is legal, \
or after {max_stalls} illegal moves in a row. Earn as many points as you can.
"""
