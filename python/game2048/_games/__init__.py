"""A folder for each game, with all that Python knows about it."""
