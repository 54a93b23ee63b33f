"""Where episodes are played: one of our games or any Gymnasium env, however the user gave it."""
