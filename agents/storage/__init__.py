"""Agents on disk: run folders, their checkpoints, `.zip`s and the RL Zoo's runs."""
