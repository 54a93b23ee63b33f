"""BricRobo's maze method: number the nodes outwards from the rover, and trace back from a target."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property

Node = tuple[int, int]  # (row, column). The start lies in column -1.
GOAL = (-1, -1)


@dataclass
class Maze:
    field: tuple[str, ...]  # each circle's colour, as rows of R, G, B and Y
    start: Node
    blocks: dict[Node, str]  # each block's colour; K is black
    rover: Node
    load: str | None = None

    def route(self) -> list[Node] | None:
        """The nodes to drive through: [] to set the load down here, and None with no target in reach."""
        numbers = self.numbers()
        in_reach = [node for node in self.targets() if node in numbers]
        if not in_reach:
            return None
        node = min(in_reach, key=lambda target: numbers[target])
        route: list[Node] = []
        while node != self.rover:
            route.insert(0, node)
            ways_back = [near for near in self.neighbours(node) if self.is_open(near)]
            node = next(near for near in ways_back if numbers.get(near) == numbers[node] - 1)
        return route

    def numbers(self) -> dict[Node, int]:
        """How many steps each node is from the rover. This is a breadth-first search."""
        numbers, queue = {self.rover: 0}, deque([self.rover])
        while queue:
            node = queue.popleft()
            for near in self.neighbours(node):
                if near not in numbers:
                    numbers[near] = numbers[node] + 1
                    if self.is_open(near):
                        queue.append(near)
        return numbers

    def targets(self) -> list[Node]:
        """Where the rover would like to go, row by row."""
        colours = self.circles
        if self.load:
            return [node for node in colours if colours[node] == self.load and node not in self.blocks]
        misplaced = [node for node in sorted(self.blocks) if self.blocks[node] not in ("K", colours[node])]
        return [node for node in misplaced if node != self.rover] if misplaced else [GOAL]

    def is_open(self, node: Node) -> bool:
        """Whether a route may go on through this node."""
        return node == self.rover or (node != GOAL and node not in self.blocks)

    def neighbours(self, node: Node) -> list[Node]:
        """The nodes that a line joins to this one: down, left, up and right."""
        last = len(self.field[0]) - 1
        if node == GOAL:
            return [(row, last) for row in reversed(range(len(self.field)))]
        row, col = node
        around = [(row + 1, col), (row, col - 1), (row - 1, col), (row, col + 1)]
        joined = [near for near in around if near == self.start or near in self.circles]
        return [*joined, GOAL] if col == last else joined

    @cached_property
    def circles(self) -> dict[Node, str]:
        """Each circle's colour."""
        return {(row, col): colour for row, line in enumerate(self.field) for col, colour in enumerate(line)}
