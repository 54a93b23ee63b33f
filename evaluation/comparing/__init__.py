"""Comparing policies on the same seeds."""
