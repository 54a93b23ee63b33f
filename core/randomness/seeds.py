"""The first seed of each use. They lie far apart, so that no use sees another's episodes."""

DEFAULT_SEED = 1_000_000_000  # comparing and watching
DATASET_SEED = 2_000_000_000
VALIDATION_SEED = 2**62
TRAINING_SEED = 2**63  # training draws its seeds from here up
