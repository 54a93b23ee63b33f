"""A learning curve for any training loop."""
