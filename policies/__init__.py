"""One protocol for whatever plays, and an adapter for each kind of policy."""
