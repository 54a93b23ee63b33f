"""Keeping what a policy learns in one scored episode out of all the others."""
