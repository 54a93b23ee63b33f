"""The checks that every game must pass, ours and other people's."""
