"""Stable-Baselines3's models as policies."""
