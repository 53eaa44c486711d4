"""A live session: its experiment, its models, and the checks before it."""
