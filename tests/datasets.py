"""Variants of a data set, for tests that need one thing to differ."""

from caromlab.agents.data.dataset import from_actions


def changed(data, **fields):
    """With other arguments of `from_actions`."""
    names = ("name", "task", "scenes", "people", "actions", "rt_ms", "gaze")
    return from_actions(**{name: getattr(data, name) for name in names} | fields)
