"""Wa-Tor's sea with no player, as `pargym simulate` runs it."""
