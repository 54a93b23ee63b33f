"""Sharing work among threads, worker processes or a Ray cluster."""
