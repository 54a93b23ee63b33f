"""Listing one of our games, through its compiled rules."""
