"""Listing chance: code that draws is replayed under every outcome of every draw."""
