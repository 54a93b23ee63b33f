"""Wa-Tor in words."""

RULES = """
You are a shark in a sea of {width} by {height} cells, whose edges wrap around. You see the cells within \
{view_radius} of you, as rows from the top: @ is you, f a fish, S another shark, and . is water. At first \
about {fish_density:.0%} of the cells hold a fish, and {shark_density:.0%} a shark.

Up, right, down and left swim one cell, and "stay" keeps your place. Swimming into another shark is \
illegal, and counts as staying. Swimming into a fish eats it, which earns 1 point and gives \
{energy_from_fish} energy, up to {player_max_energy}. Any other move uses 1 energy. You begin with \
{shark_initial_energy}, and at 0 you starve and the game ends. Eat as many fish as you can.

After your move, each other shark eats a fish beside it, or else swims at random. These sharks gain and \
use energy as you do{cap}, and starve too. Then each fish swims to a random free cell beside it.

A creature's age grows by 1 each turn. When it swims at an age of {fish_breed_time} or more for a fish, or \
{shark_breed_time} or more for a shark, it leaves a newborn behind, and its age returns to 0. That holds \
for you too.
"""
