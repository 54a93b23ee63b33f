"""What learns: models, their storage, and training; and the datasets that offline learners read."""
