"""Tune a preset with Optuna, and stop the trials that fall behind. It needs `pip install optuna`.

The trials are judged on the validation seeds, so that the best one can still be scored fairly by `compare`.
"""

import argparse
from functools import partial
from typing import Any

import optuna

import pargym

GAME = {"rows": 2, "cols": 3}


def objective(trial: optuna.Trial, steps: int) -> float:
    hyperparams = {
        "learning_rate": trial.suggest_float("learning_rate", 1e-5, 3e-2, log=True),
        "ent_coef": trial.suggest_float("ent_coef", 1e-3, 0.3, log=True),
        "validations": 4,
    }
    scores = []

    def report(point: Any) -> bool:
        scores.append(point.score)
        trial.report(point.score, len(scores))
        return not trial.should_prune()  # False stops the training

    folder = f"trials/{trial.number}"
    pargym.train(
        "Slide2048-v0",
        steps=steps,
        env_kwargs=GAME,
        hyperparams=hyperparams,
        out=folder,
        on_validation=report,
    )
    if len(scores) < hyperparams["validations"]:
        raise optuna.TrialPruned
    return max(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=12)
    parser.add_argument("--steps", type=int, default=200_000, help="for each trial")
    args = parser.parse_args()

    sampler, pruner = optuna.samplers.TPESampler(seed=0), optuna.pruners.MedianPruner(n_startup_trials=2)
    study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
    study.optimize(partial(objective, steps=args.steps), n_trials=args.trials)
    pruned = study.get_trials(states=[optuna.trial.TrialState.PRUNED])
    print(f"{len(pruned)} of {args.trials} trials were pruned. The best had {study.best_params}.")
    print(pargym.compare("Slide2048-v0", [f"trials/{study.best_trial.number}"], env_kwargs=GAME))


if __name__ == "__main__":
    main()
