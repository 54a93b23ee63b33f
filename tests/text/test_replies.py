"""Replies as language models write them."""

import pytest

from pargym import UsageError
from pargym.envs.lookup import make_game
from pargym.envs.text.replies import ReplyReader


def read(env_id, method, reply):
    game = make_game(env_id)
    found = getattr(ReplyReader(game.action_names, game.spellings()), method)(reply)
    moves = found if method == "plan" else [found]
    return " ".join("?" if move is None else game.action_names[move.action] for move in moves)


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
        # Thinking
        "<think>\nMove: AB\nNo.\n</think>\n\nAC",
        "<THINKING>\\boxed{AB}</THINKING>Move: AC",
        "Move: AB is tempting. <answer>AB</answer></think>\nAC",
        "<think>a</think>Move: AC<think>\nMove: AB</think>",
        "<think>Use <thinking> tags?\nMove: AB</thinking>\nMove: AB</think>AC",
        # Tags, boxes and brackets
        *("<answer>AC</answer>", "[A C]", "[A, C]", "So I play [A C].", "<answer>\nMove: AC\n</answer>"),
        "I will use <answer> tags. <answer>AC</answer> Next, \\boxed{AB}.\nMove: AB",
        "<answer>AB</answer> Oops. <answer>\\boxed{AC}</answer> That was in <answer></answer> tags.",
        "The best is $\\boxed{\\text{A} \\rightarrow \\text{C}}$.\nMove: AB comes next",
        "\\boxed{AB} is slower, so \\[ \\boxed{\\textbf{AC}} \\]",
        "Move: AC\nThe number of moves left is \\boxed{6}.",
        "I can't play [B A]. Let me take the small disk.\n\n[A C]",
        "Let me see. <answer>AC",
        # Sentences
        "Move disk 1 from Peg 1 to Peg 3",
        "Sure! I will move the top disk from peg 1 to peg 3. That frees disk 2 for AB.",
        "The tower is odd.\n\n**AC**\n\nAB would be slower, and no other move is legal.",
        *("The answer is AC.", "The best move is **AC**, because AB is slower.", "Final Answer: AC"),
        "moves = [[1, 0, 2]]\n\nMove: [1, 0, 2]",
        # Explanations
        "Move: AC\n\nWhy this move: AB would block disk 2.",
        "**Move:** AC\n\nNext move: AB",
        "Move: AC\nThis sets up the final move: BC.",
        "Move: AC\nAnswer: it takes 7 moves",
        "Move: AC instead of AB",
        "Move: AC\nI also saw another. Move: AB would waste time.",
        "Move: AB\nNo, that blocks disk 2. Move: AC",
        "One possible move: AB is slow. Move: AC. The next move: AB",
        *("AC - this frees disk 2.", "[A C] is my move, since [A B] is slow", "moves = [[1, 0, 2]]"),
        "Move: the smallest disk (disk 1) from A to C",
        "Move disk 1 from peg A to peg C to free disk 2.",
        "Move: AC (BA is illegal, and AB is slower)",
        "Move: AC, and then I can play AB.",
        "My choice of move: AC. The reason for this move: it frees disk 2.",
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
        *("Move: AB. Hmm, no, AC", "Move: AB. That is illegal, so AC", "Move: AB (AC)"),
        *("<think>Move: AB", "Move: AC <thinking>But", "<think>a<thinking>b</thinking>Move: AB"),
        *("Move: AC</think>", "<think>AC</think>", "Move: AB\n<answer>I give up</answer>"),
        *(
            "[A B] or [A C]",
            "[A B]\n[A C]",
            "\\boxed{AB or AC}",
            "<answer>\nAB\nAC\n</answer>",
            "\\boxed{AB, A",
        ),
        "AB\nWait, that blocks disk 2.",
        "AB? I doubt it.",
        "AB (or AC)",
        "moves = [[1, 0, 2], [2, 0, 1]]",
        "I cannot move disk 2 from A to B.",
        "Options:\n- AB\n- AC, which is better",
        "Peg A: [3, 2, 1]",
        "Move disk 1 from peg 0 to peg 2",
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
        ("Move: up. There is no block to the left or right.", "up"),
        ("Move: up, because no block is left.", "up"),
        ("Move: up. Left or right would be slower.", "up"),
        ("Left to right, the row is empty.", "?"),
        ("Move: up-left", "?"),
        ("Move: upwind", "?"),
        ("Right, let me think.", "?"),
        ("Right. Let me think.", "?"),
        ("The block is to the left.\n\nLeft", "left"),
        (r"$\left[ \boxed{\text{set down}} \right]$", "set down"),
        ("The goal is to the right, so [up]", "up"),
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
        "<think>\n1. AC\n2. AB\n</think>\nAB, AC, BC",
        *(r"So \boxed{AB, AC, BC}.", "[A B] [A C] [B C]", "Plan: AB, AC, BC\nThat takes \\boxed{3} moves."),
        "<answer>\nMove disk 1 from Peg 1 to Peg 2\nMove disk 2 from Peg 1 to Peg 3\n"
        "Move disk 1 from Peg 2 to Peg 3\n</answer>\nPlan: AC",
        "moves = [[1, 0, 1], [2, 0, 2], [1, 1, 2]]",
        "Plan: AB, AC, BC. This solves it in 3 moves.",
        "Plan: AB (the small disk), AC, BC (3 moves)",
        "Move disk 1 from Peg 1 to Peg 2. Move disk 2 from Peg 1 to Peg 3. Move disk 1 from B to C. Done!",
        *("The moves are: AB, AC, BC", "I would play [[1,0,1],[2,0,2],[1,1,2]] here."),
        "[(1, 0, 1), (2, 0, 2), (1, 1, 2)]",
        r"\boxed{\left[ [1,\ 0,\ 1], [2,0,2], [1,1,2] \right]}",
        "We start at [[2, 1], [], []].\nmoves = [[1, 0, 2]] fails.\n"
        "So the solution is:\n```python\nmoves = [\n"
        "    [1, 0, 1],  # disk 1 from peg 0 to peg 1\n    # the large one\n    [2, 0, 2],\n"
        "    [1, 1, 2]  # done\n]\n```\nThe state is then:\n[[], [], [2, 1]]",
        "It is moves = [[1,0,1],[2,0,2],[1,1,2]], in the form moves = [[disk, from, to], ...].",
        "[[3, 2, 1], [], []]\n\n[[1, 0, 1], [2, 0, 2], [1, 1, 2]]",
        "Plan: AB, AC, BC\n\nExplanation:\n1. Park the small disk.\n2. AC\n3. Finish.",
        "Plan: AB, AC, BC\n\nWhy this plan: it is shortest.\n\nMoves: 3 in all",
        "Plan:\nAB\nAC\nBC\n\nThe key move is:\nAC",
        "1. Park the small disk.\n2. Move the large one.\n\nAB, AC, BC",
        "1. AB\n2. AC\n3. BC\n\nIn short:\nAB, AC, BC",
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
        ("Plan:\nAC, AB\nNo, wait.\nAB, AC", "?"),
        ("One way:\nAC, AB\n\nAnother:\nAB, AC", "?"),
        ("<think>Plan: AB, AC, BC", "?"),
        ("moves = [[1, 0, 1], [2, 0, 7], [1, 1, 2]]", "AB ? BC"),
        ("1. AB\n2. AC\n...\n15. BC", "?"),
        ("AB\nand so on, until\nBC", "AB ? ? BC"),
    ],
)
def test_an_unclear_plan_is_not_guessed(reply, moves):
    assert read("Hanoi", "plan", reply) == moves


@pytest.mark.parametrize(
    "unit",
    [
        *(
            "Move",
            "Move:",
            "move*",
            "*",
            " ",
            "\n",
            "1",
            "1. ",
            "from peg a ",
            "-",
            "`",
            "a plan:",
            "1. ac\n",
        ),
        *(
            "<answer>",
            "</think>",
            "analysis",
            "<|a",
            "\\boxed{",
            "\\boxed{1}",
            "[",
            "[1, ",
            "], ",
            "[#",
            "\u0301\u0323",
        ),
    ],
)
def test_a_long_reply_of_anything_is_read(unit):
    """A pattern that backtracked would take minutes."""
    noise = unit * (2**17 // len(unit))
    assert read("Hanoi", "move", f"{noise}\nMove: AC") == "AC"
    assert "AB" not in read("Hanoi", "move", f"Move: {noise}") + read("Hanoi", "plan", noise)


def test_names_that_read_alike_are_refused():
    with pytest.raises(UsageError, match="differ in letters or digits"):
        ReplyReader(("+1", "-1"), {})
