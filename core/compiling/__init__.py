"""Compiling with numba: the decorators, the disk cache, and helpers for compiled code."""
