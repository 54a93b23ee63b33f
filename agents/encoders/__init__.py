"""Encoders: an observation spelled out again, in terms that a small network learns from quickly.

None looks ahead, measures a route or judges a position. What each takes for granted about its game
is in `uses`, which goes into `run.json`. Saved weights name their encoder, so a released one never
changes: a better one gets a new name.
"""
