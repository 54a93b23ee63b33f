"""Reading what a user keeps for each observation, in whichever form it is kept."""
