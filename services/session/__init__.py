"""A live session: which processes run, and the process that each model runs in."""
