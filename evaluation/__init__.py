"""Measuring policies against par, and recording their episodes."""
