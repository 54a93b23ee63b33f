"""Training: `train` plans one `Job` a seed, and a session runs its `Learner` into a run folder."""
