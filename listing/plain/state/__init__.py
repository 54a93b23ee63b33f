"""Saving, restoring and telling apart the states of code that knows nothing of us."""
