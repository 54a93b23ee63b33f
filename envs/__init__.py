"""The games: a folder each, over one batch with a Gymnasium Env and VectorEnv as its faces."""
