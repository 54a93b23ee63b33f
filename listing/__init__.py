"""Finding the model of an env, by trying every move in every state."""
