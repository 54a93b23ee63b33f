"""The games and solvers once more, slow and simple, sharing no code with pargym.

The four algorithms that the manual teaches are in `pargym.solvers.plain`.
"""

import itertools
from collections import deque
from fractions import Fraction
from functools import cache

STEPS = [(-1, 0), (0, 1), (1, 0), (0, -1)]  # (row, column): up, right, down, left


class Hanoi:
    def __init__(self, where, pegs):
        self.stacks = [[d for d in reversed(range(len(where))) if where[d] == p] for p in range(pegs)]
        self.pairs = list(itertools.permutations(range(pegs), 2))

    def legal(self, action):
        source, target = (self.stacks[p] for p in self.pairs[action])
        return bool(source) and (not target or source[-1] < target[-1])

    def step(self, action):
        if self.legal(action):
            source, target = (self.stacks[p] for p in self.pairs[action])
            target.append(source.pop())
        return -1

    def over(self):
        return not any(self.stacks[:-1])

    def observation(self):
        return [p for _, p in sorted((d, p) for p, stack in enumerate(self.stacks) for d in stack)]


class BricRobo:
    """Nodes are (row, column), "start" or "goal", and blocks are letters."""

    def __init__(self, observation, field=("YYGG", "YYGG", "RRBB", "RRBB"), entry_row=2):
        self.field, self.entry = field, (entry_row, 0)
        self.circles = list(itertools.product(range(len(field)), range(len(field[0]))))
        self.nodes = [*self.circles, "start", "goal"]
        self.blocks = {c: ".RGBYK"[b] for c, b in zip(self.circles, observation, strict=False) if b}
        self.rover = self.nodes[observation[-2]]
        self.load = ".RGBY"[observation[-1]].strip(".")

    def beside(self, node, direction):
        if node in ("start", "goal"):
            return self.entry if (node, direction) == ("start", 1) else None
        if (node, direction) == (self.entry, 3):
            return "start"
        row, col = node[0] + STEPS[direction][0], node[1] + STEPS[direction][1]
        if col == len(self.field[0]):
            return "goal"
        return (row, col) if (row, col) in self.circles else None

    def colour(self, circle):
        return self.field[circle[0]][circle[1]]

    def misplaced(self):
        return [c for c in self.circles if self.blocks.get(c, "K") not in ("K", self.colour(c))]

    def legal(self, action):
        if action == 4:
            return bool(self.load) and self.rover != "start"
        node = self.beside(self.rover, action)
        if node == "goal":
            return not self.load and not self.misplaced()
        return node is not None and (node not in self.blocks or (not self.load and self.blocks[node] != "K"))

    def step(self, action):
        if not self.legal(action):
            return -1
        if action == 4:
            self.blocks[self.rover], self.load = self.load, ""
            return 9 if self.blocks[self.rover] == self.colour(self.rover) else -1
        self.rover = self.beside(self.rover, action)
        if self.rover in self.blocks:
            self.load = self.blocks.pop(self.rover)
            return -11 if self.load == self.colour(self.rover) else -1
        return 9 if self.over() else -1

    def over(self):
        return self.rover == "goal"

    def observation(self):
        blocks = [".RGBYK".index(self.blocks.get(c, ".")) for c in self.circles]
        return [*blocks, self.nodes.index(self.rover), ".RGBY".index(self.load or ".")]


def bricrobo_layouts(blocks):
    """Every starting observation on the default field."""
    colours = [".RGBY".index(letter) for letter in "YYGGYYGGRRBBRRBB"]
    for chosen in itertools.combinations((1, 2, 3, 4), blocks):
        for black, *places in itertools.permutations(range(16), blocks + 1):
            if black != 8 and all(colours[p] != b for p, b in zip(places, chosen, strict=True)):
                held = dict(zip([black, *places], [5, *chosen], strict=True))
                yield [*(held.get(c, 0) for c in range(16)), 16, 0]


def fewest_steps(make, observation, actions):
    """Breadth-first search with one of the classes above."""
    seen, queue = {tuple(observation): 0}, deque([tuple(observation)])
    while queue:
        here = queue.popleft()
        for action in range(actions):
            game = make(here)
            game.step(action)
            if game.over():
                return seen[here] + 1
            if (after := tuple(game.observation())) not in seen:
                seen[after] = seen[here] + 1
                queue.append(after)
    return None


def slide(board, action):
    """Tile values: drop the gaps, then pair equal neighbours."""
    lines = list(zip(*board, strict=True)) if action in (0, 2) else board
    way, score, slid = -1 if action in (1, 2) else 1, 0, []
    for line in lines:
        tiles, out = [tile for tile in line[::way] if tile], []
        while tiles:
            out.append(tiles.pop(0))
            if tiles and tiles[0] == out[-1]:
                out[-1] += tiles.pop(0)
                score += out[-1]
        slid.append(tuple(out + [0] * (len(line) - len(out)))[::way])
    return tuple(zip(*slid, strict=True)) if action in (0, 2) else tuple(slid), score


def tiles(exponents, cols):
    values = [2 ** int(e) if e else 0 for e in exponents]
    return tuple(tuple(values[k : k + cols]) for k in range(0, len(values), cols))


def with_new_tile(board):
    """Each board that a new tile can make, and its chance."""
    empty = [(r, c) for r, row in enumerate(board) for c, tile in enumerate(row) if not tile]
    for (r, c), (tile, chance) in itertools.product(empty, ((2, 0.9), (4, 0.1))):
        yield (*board[:r], (*board[r][:c], tile, *board[r][c + 1 :]), *board[r + 1 :]), chance / len(empty)


def legal_slides(board):
    slides = {action: slide(board, action) for action in range(4)}
    return {action: result for action, result in slides.items() if result[0] != board}


@cache
def best_expected_score(board):
    return max(
        (
            score + sum(chance * best_expected_score(b) for b, chance in with_new_tile(after))
            for after, score in legal_slides(board).values()
        ),
        default=0,
    )


def search(after, depth, value, game_over, rewards):
    """An afterstate's expectimax value."""
    if depth == 0:
        return value(after)
    total = 0
    for board, chance in with_new_tile(after):
        slides = legal_slides(board).values()
        options = [
            rewards * score + search(slid, depth - 1, value, game_over, rewards) for slid, score in slides
        ]
        total += chance * (max(options) if options else game_over(board))
    return total


def splitmix(state):
    """SplitMix64's outputs, from its published definition."""
    while True:
        state = z = (state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        yield z ^ z >> 31


def _window(observation):
    side = round((len(observation) - 2) ** 0.5)
    span = range(-(side // 2), side // 2 + 1)
    return dict(zip(itertools.product(span, span), observation, strict=False))


def scent_action(observation):
    window = _window(observation)
    beside = [window[step] for step in STEPS]
    candidates = [d for d in range(4) if beside[d] == 1] or [d for d in range(4) if beside[d] == 0]

    def smell(d):
        worth = (0, Fraction(1), Fraction(-1, 2))
        return sum(
            worth[k] / (1 + abs(r - STEPS[d][0]) + abs(c - STEPS[d][1])) for (r, c), k in window.items() if k
        )

    return max(candidates, key=smell, default=4)


def nearest_action(observation):
    window, first, queue = _window(observation), {(0, 0): None}, deque([(0, 0)])
    while queue:
        here = queue.popleft()
        for direction, (dr, dc) in enumerate(STEPS):
            cell = here[0] + dr, here[1] + dc
            if window.get(cell, 2) != 2 and cell not in first:
                first[cell] = direction if here == (0, 0) else first[here]
                if window[cell] == 1:
                    return first[cell]
                queue.append(cell)
    return next((d for d in range(4) if window[STEPS[d]] == 0), 4)
