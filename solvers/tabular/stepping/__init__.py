"""The table of a plain Gymnasium env, found by stepping it under every outcome of its chance."""
