"""Replies as language models write them."""

import pytest

from pargym import UsageError
from pargym.envs.lookup import make_game
from pargym.envs.text.replies import ReplyReader


def read(env_id, method, reply):
    game = make_game(env_id)
    found = getattr(ReplyReader(game.action_names, game.spellings()), method)(reply)
    moves = found if method == "plan" else [found]
    return " ".join("?" if move is None else game.action_names[move] for move in moves)


@pytest.mark.parametrize(
    "reply",
    [
        *("AC", " ac.\n", "A to C", "A -> C", "a->c", "A → C", "A-C", "**AC**", "`AC`", '"AC"', "_AC_"),
        *("```\nAC\n```", "```text\r\nA to C\r\n```", r"$\boxed{A \to C}$", "Move disk 1 from A to C."),
        "Move: AC",
        "MOVE:ac",
        "\N{FULLWIDTH LATIN CAPITAL LETTER M}ove\N{FULLWIDTH COLON}AC",
        "Disk 1 could go to B (AB), but the tower is odd.\n\nMove: AC",
        "Move: AB\nWait, that would block disk 2. Let me think again.\nMove: AC",
        "Move: AB... no, my final move: AC",
        "**Move:** AC",
        "**Move**: **A → C**",
        "### Move:\n\n```\nAC\n```",
        '{"thought": "AB is worse", "move": "AC"}',
        "<think>Move: AB? No.</think>\nMove: from peg A to peg C",
        "1. AC\n2. AB\n3. CB\n\nSo the first move: AC",
        "Move: AC (disk 1)",
        "Move: AC, because AB would be slower.",
        "Move: AC. Next turn I can play AB.",
        "Move: AC (A to C)",
        "Move: AC\n\nI will not remove: AB",
        "Move: AC\nLegal moves: AB, AC",
    ],
)
def test_a_clear_reply_is_read(reply):
    assert read("Hanoi", "move", reply) == "AC"


@pytest.mark.parametrize(
    "reply",
    [
        *("", " ", "1", "AD", "AA", "ACB", "AB AC", "A <- C", "\x00\ud800", "Move:", "Move: 1"),
        "I think AC is best.",
        "1. AC\n2. AB\n3. CB",
        "Move: AB or AC",
        "Move: A to C or B",
        "Move: AB/AC",
        "Move: AB, AC",
        "Move: AB. AC",
        "Move: AB, then AC",
        "Move: AB and AC",
        "Move: AB (or maybe AC)",
        "Move: AB. Actually, make that AC.",
        "Move: BC is illegal, so AC",
        "Move: not AB",
        "Move: <the name of a move>",
        "Move: AC\nHmm. Move: I am not sure",
        "Move: ACCEPT",
        "__import__('os').system('false')",
    ],
)
def test_an_unclear_reply_is_not_guessed(reply):
    assert read("Hanoi", "move", reply) == "?"


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        *(
            (spelt, "set down")
            for spelt in ("Set-Down", "set_down", "setdown", "Move: put the red block down")
        ),
        ("Move: down", "down"),
        ("Move up!", "up"),
        ("Move: go LEFT to reach the block in the right column", "left"),
        ("Move: up. Right now the way is clear.", "up"),
        ("Move: up-left", "?"),
        ("Move: upwind", "?"),
        ("Right, let me think.", "?"),
    ],
)
def test_moves_that_are_ordinary_words(reply, move):
    assert read("BricRobo", "move", reply) == move


@pytest.mark.parametrize(
    "reply",
    [
        "AB, AC, BC",
        "AB AC BC",
        "A->B; A->C; B->C",
        "Plan: AB, AC, and then BC.",
        "Moves:\n- A to B\n- A to C\n- B to C\n\nTotal moves: 3",
        "Here is my plan:\n```\nAB\nAC\nBC\n```\nThat solves it.",
        "Move: AB\nMove: AC\nMove: BC",
        "1. AB 2. AC 3. BC",
        "Sure!\n\n1. Move disk 1 from A to B.\n2) **A → C** (the large disk)\n3. BC\n\nMoves: 3",
        "**Step 1:** A to B\n   Now A holds 2.\n**Step 2:** A to C\n   Now C holds 2.\n**Step 3:** B to C",
        "1. Park the small disk.\n2. Move the large one.\n\n**Plan:** AB, AC, BC",
        "Plan: AC, AB, CB\nNo, that ends on B.\nFinal plan: AB, AC, BC",
        '{"plan": ["AB", "AC", "BC"]}',
    ],
)
def test_a_clear_plan_is_read(reply):
    assert read("Hanoi", "plan", reply) == "AB AC BC"


@pytest.mark.parametrize(
    ("reply", "moves"),
    [
        ("I cannot solve this.", "?"),
        ("Plan: AB, AC, XY, BC", "AB AC ? BC"),
        ("1. AB\n2. AC or BC\n3. BC", "AB ? BC"),
        ("1. AC\n2. AB\nNo, wait.\n1. AB\n2. AC", "?"),
        ("1. AB\n2. AC\n...\n15. BC", "?"),
        ("AB\nand so on, until\nBC", "AB ? ? BC"),
    ],
)
def test_an_unclear_plan_is_not_guessed(reply, moves):
    assert read("Hanoi", "plan", reply) == moves


@pytest.mark.parametrize(
    "unit", ["Move", "Move:", "move*", "*", " ", "\n", "1", "1. ", "from peg a ", "-", "`"]
)
def test_a_megabyte_of_anything_is_read(unit):
    """A pattern that backtracked would never finish."""
    noise = unit * (2**20 // len(unit))
    assert read("Hanoi", "move", f"{noise}\nMove: AC") == "AC"
    assert "AB" not in read("Hanoi", "move", f"Move: {noise}") + read("Hanoi", "plan", noise)


def test_names_that_read_alike_are_refused():
    with pytest.raises(UsageError, match="differ in letters or digits"):
        ReplyReader(("+1", "-1"), {})
