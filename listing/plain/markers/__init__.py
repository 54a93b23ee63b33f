"""Showing that an attribute does not matter, by putting a marker that cannot be read in its place."""
