"""Print the table of pars, as Markdown."""

from typing import Any

from pargym import compare
from pargym.evaluation.comparing.results import PolicyResult

# The game, its options, and the episodes that each solver plays.
GAMES: list[tuple[str, dict[str, Any], int | str]] = [
    ("Hanoi-v0", {}, 1000),
    ("Hanoi-v0", {"disks": 8, "pegs": 4}, 1000),
    ("BricRobo-v0", {}, "all"),
    ("BricRobo-v0", {"blocks": 4}, 3000),
    ("WaTor-v0", {}, 3000),
    ("Slide2048-v0", {"rows": 3, "cols": 3}, 1000),
    ("Slide2048-v0", {}, 100),
]


def cells(result: PolicyResult) -> list[str]:
    digits = 0 if abs(result.mean) >= 1000 else 1 if result.interval else 2
    interval = "{:,.{d}f} to {:,.{d}f}".format(*result.interval, d=digits) if result.interval else "exact"
    regret = "" if result.regrets is None else f"{result.regrets.mean():,.1f}"
    assert result.successes is not None
    return [f"{result.mean:,.{digits}f}", interval, f"{result.successes.mean():.1%}", regret]


def main() -> None:
    print("| Game | Episodes | Solver | Mean return | 95% interval | Success | Regret |")
    print("|---|--:|---|--:|---|--:|--:|")
    for env_id, options, episodes in GAMES:
        comparison = compare(env_id, episodes=episodes, env_kwargs=options)
        game = [
            " ".join([env_id, *(f"`{key}={value}`" for key, value in options.items())]),
            f"{len(comparison.seeds):,}",
        ]
        for name, result in comparison.items():
            solver = f"**`{name}`**" if name == comparison.par else f"`{name}`"
            print("|", " | ".join([*game, solver, *cells(result)]), "|", flush=True)
            game = ["", ""]


if __name__ == "__main__":
    main()
