"""The games in words: telling a position, and reading a move from a reply."""
