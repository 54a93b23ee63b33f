"""A table as an env."""
