"""The typed messages. Importing this package fills `base.TYPES` with every topic."""

from caromlab.streaming.messages import gaze, system, task

__all__ = ["gaze", "system", "task"]
