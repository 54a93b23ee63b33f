"""The hyperparameters: those of each algorithm, and a file for each game."""
