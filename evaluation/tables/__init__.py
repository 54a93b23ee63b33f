"""A whole env as arrays: exact values, exact evaluations and their pictures."""
