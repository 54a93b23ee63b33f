"""An env as a finite model, which holds no env: its arrays, its file, and solving it."""
