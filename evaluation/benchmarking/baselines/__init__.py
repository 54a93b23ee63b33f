"""The published baselines, each written as a user's method would be.

Each has one set of hyperparameters for all tasks, and knows nothing of the games. The learning rate and
the discount were chosen by `make tune-baselines`.
"""

# Import paths, so that the published results can be printed without torch.
BASELINES = {
    "ppo": f"{__name__}.sb3:ppo",
    "maskable-ppo": f"{__name__}.sb3:maskable_ppo",
    "stacked-ppo": f"{__name__}.sb3:stacked_ppo",
    "pqn": f"{__name__}.pqn:learn",
    "q-table": f"{__name__}.q_table:learn",
    "dqn": f"{__name__}.sb3:dqn",  # of the -v0 suites only
}
V0_BASELINES = BASELINES | {"ppo": f"{__name__}.sb3:ppo_v0"}
