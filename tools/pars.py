"""Print the table of pars, as Markdown."""

from collections.abc import Iterator
from typing import Any

from pargym import compare, list_solvers, make_solver, tabulate
from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.solvers import par_name
from pargym.solvers.base import ExactSolver

# The game, its options, and the episodes that each solver plays. With None, the game is tabulated.
GAMES: list[tuple[str, dict[str, Any], int | None]] = [
    ("Hanoi-v0", {}, None),
    ("Hanoi-v0", {"disks": 8, "pegs": 4}, None),
    ("BricRobo-v0", {}, None),
    ("BricRobo-v0", {"blocks": 4}, 3000),
    ("WaTor-v0", {}, 3000),
    ("Slide2048-v0", {"rows": 3, "cols": 3}, 1000),
    ("Slide2048-v0", {}, 1000),
]

Row = tuple[str, str, str, Any]  # the solver, its mean, its interval, and its rate of success


def tabulated(game: Game) -> Iterator[Row]:
    table = tabulate(game)
    for name in list_solvers(game):
        exact = table.evaluate(name)
        yield name, f"{exact.mean:,.2f}", "exact", exact.success


def played(game: Game, episodes: int) -> Iterator[Row]:
    for name, result in compare(game, list_solvers(game), episodes=episodes).items():
        assert result.interval is not None
        assert result.successes is not None
        digits = 0 if abs(result.mean) >= 1000 else 1
        mean, interval = (
            f"{result.mean:,.{digits}f}",
            "{:,.{d}f} to {:,.{d}f}".format(*result.interval, d=digits),
        )
        if isinstance(solver := make_solver(name, game), ExactSolver) and (starts := game.starts()):
            values = solver.action_values(starts.cells).max(axis=1)
            mean, interval = f"{starts.probabilities @ values:,.2f}", "exact"
        yield name, mean, interval, result.successes.mean()


def main() -> None:
    print("| Game | Solver | Mean return | 95% interval | Episodes | Success |")
    print("|---|---|--:|---|--:|--:|")
    for env_id, options, episodes in GAMES:
        game = make_game(env_id, options)
        title = " ".join([env_id, *(f"`{key}={value}`" for key, value in options.items())])
        for name, mean, interval, success in played(game, episodes) if episodes else tabulated(game):
            solver = f"**`{name}`**" if name == par_name(game) else f"`{name}`"
            count = "" if interval == "exact" else f"{episodes:,}"
            print("|", " | ".join([title, solver, mean, interval, count, f"{success:.1%}"]), "|", flush=True)
            title = ""


if __name__ == "__main__":
    main()
