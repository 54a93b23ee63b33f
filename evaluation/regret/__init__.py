"""The regret of each action, recorded while an agent trains."""
