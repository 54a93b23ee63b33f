"""Listing a plain env, which knows nothing of pargym, through its own `reset` and `step`."""
