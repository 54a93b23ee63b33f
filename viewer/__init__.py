"""Watching policies play, in a window or a file; playing by hand; and the sea by itself."""
