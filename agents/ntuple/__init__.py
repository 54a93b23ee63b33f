"""An n-tuple network for 2048, trained by temporal differences on afterstates."""
