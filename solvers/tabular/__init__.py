"""A whole game as arrays: listing its positions, and solving them exactly."""
