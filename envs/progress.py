"""How long work reports its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""A function that is called with the name of a stage, the work done and the total."""
