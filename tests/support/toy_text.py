"""Ids that differ between the versions of Gymnasium that pargym supports."""

import gymnasium as gym

TAXI = "Taxi-v4" if "Taxi-v4" in gym.registry else "Taxi-v3"
