"""Time 4x4 2048 in pargym and its peers, on one core, at several batch sizes.

Usage: bench_peers.py REPORT.json CHART.png
"""

import os
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from matplotlib.figure import Figure

from pargym.scripts.measuring import cases, timing
from pargym.scripts.measuring.timing import Case, Meter

SIZES = (1, 16, 256, 4096, 65_536)
ROUNDS, SECONDS = 5, 0.15


def ours(observation: str) -> Callable[[int], Meter]:
    return lambda count: cases.stepping(cases.batch("Slide2048-v0", count, observation=observation))


def jax_meter(step: Callable[..., Any], state: Any, count: int) -> Meter:
    """The actions are on the device beforehand, and every step's result is awaited."""
    import jax

    drawn = cases.random_actions(4, count)
    actions = [jax.device_put(next(drawn).astype("int32")) for _ in range(61)]
    calls = 0

    def call() -> None:
        nonlocal state, calls
        state = jax.block_until_ready(step(state, actions[calls % len(actions)]))
        calls += 1

    call()  # compiles
    return timing.meter(call, count)


def pgx(count: int) -> Meter:
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("2048")
    batched = jax.vmap(auto_reset(env.step, env.init))

    @jax.jit
    def step(carried: Any, actions: Any) -> Any:
        state, key = carried
        keys = jax.random.split(key, count + 1)
        return batched(state, actions, keys[1:]), keys[0]

    key = jax.random.PRNGKey(0)
    return jax_meter(step, (jax.jit(jax.vmap(env.init))(jax.random.split(key, count)), key), count)


def jumanji(count: int) -> Meter:
    import jax
    from jumanji.environments import Game2048
    from jumanji.wrappers import AutoResetWrapper

    env = AutoResetWrapper(Game2048())
    step = jax.jit(lambda carried, actions: jax.vmap(env.step)(carried[0], actions))
    keys = jax.random.split(jax.random.PRNGKey(0), count)
    return jax_meter(step, jax.jit(jax.vmap(env.reset))(keys), count)


def envpool(count: int) -> Meter:
    import envpool

    envs = envpool.make_gymnasium("Game2048-v1", num_envs=count, num_threads=1)
    actions = cases.random_actions(4, count)
    envs.reset()
    return timing.meter(lambda: envs.step(next(actions).astype("int32")), count)


SUITES = {
    "pargym, compact": ours("compact"),
    "pargym, one-hot": ours("onehot"),
    "Pgx": pgx,
    "Jumanji": jumanji,
    "EnvPool": envpool,
}


def chart(report: dict[str, Any], path: str) -> None:
    rates = {result["name"]: result["rate"]["median"] for result in report["results"]}
    figure = Figure(figsize=(6.5, 3.8), layout="constrained")
    axes = figure.subplots()
    for suite, marker in zip(SUITES, "os^vD", strict=True):
        axes.loglog(SIZES, [rates[f"{suite}, {count:,}"] for count in SIZES], marker=marker, label=suite)
    axes.set_xticks(SIZES, [f"{count:,}" for count in SIZES])
    axes.set(title="4x4 2048 on one core", xlabel="envs in the batch", ylabel="steps a second")
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, dpi=130)


def main(report_path: str, chart_path: str) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # before any peer starts its threads
    timed = [cases.unit()]
    timed += [Case(f"{suite}, {n:,}", make(n), cases.UNIT) for suite, make in SUITES.items() for n in SIZES]
    report = timing.time_cases(timed, ROUNDS, SECONDS)
    report["versions"] |= {name: version(name) for name in ("pgx", "jumanji", "envpool", "jax")}
    timing.save(report, report_path)
    chart(report, chart_path)
    print(timing.as_text(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
