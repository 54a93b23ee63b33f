"""The best play in a model, and the expectations of any policy."""
