"""Minari datasets, under their public path."""

from pargym.evaluation.datasets import write_dataset

__all__ = ["write_dataset"]
