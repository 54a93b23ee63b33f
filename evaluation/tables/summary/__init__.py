"""What one should know of an env before training in it."""
