"""Checks of a finished listing, for what its own method cannot show."""
