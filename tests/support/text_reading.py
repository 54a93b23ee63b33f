"""A player that knows each game only from its text."""

import re

import numpy as np

import pargym

COLOURS = ["nothing", "red", "green", "blue", "yellow", "black"]


def hanoi(rules, text):
    pegs = {
        int(disk): peg
        for peg, line in enumerate(re.findall("Peg .:.*", text))
        for disk in re.findall(r"\d+", line)
    }
    return [pegs[disk] for disk in sorted(pegs)]


def bricrobo(rules, text):
    rows, cols = map(int, re.search(r"(\d) rows and (\d) columns", rules).groups())
    nodes = {f"row {k // cols}, column {k % cols}": k for k in range(rows * cols)}
    nodes |= {"the start": rows * cols, "the goal": rows * cols + 1}
    circles = [0] * (rows * cols)
    for colour, place in re.findall(r"The (\w+) block is at (.*)\.", text):
        circles[nodes[place]] = COLOURS.index(colour)
    place, load = re.search(r"rover is at (.*), and carries (?:the )?(\w+)", text).groups()
    return [*circles, nodes[place], COLOURS.index(load)]


def wator(rules, text):
    window, energy, age = re.match(r"(.*)Energy: (\d+).*Age: (\d+)", text, re.DOTALL).groups()
    return [*({".": 0, "f": 1, "S": 2, "@": 2}[cell] for cell in window.split()), int(energy), int(age)]


def slide2048(rules, text):
    return [0 if tile == "." else int(tile).bit_length() - 1 for tile in text.split("Legal")[0].split()]


READERS = {"Hanoi-v0": hanoi, "BricRobo-v0": bricrobo, "WaTor-v0": wator, "Slide2048-v0": slide2048}


def speaker(solver, env_id, options=None):
    """A function from the rules and a position, both in text, to that solver's move in words."""
    made = pargym.make_solver(solver, env_id, env_kwargs=options)

    def speak(rules, text):
        names = re.search(r"names of the moves are: (.*?)\.", rules)[1].split(", ")
        action, _ = made.predict(np.array(READERS[env_id](rules, text)))
        return f"Let me think.\n\n**Move:** {names[action].title()}"

    return speak
