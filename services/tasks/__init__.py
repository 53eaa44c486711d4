"""One small adapter for each task: all that a live session needs to know of it."""
