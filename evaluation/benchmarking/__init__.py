"""Grading a learning algorithm against par, on a fixed suite of tasks."""
