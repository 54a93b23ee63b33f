"""Playing a policy on given seeds."""
