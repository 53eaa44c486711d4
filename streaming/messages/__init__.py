"""The typed messages. Importing this package fills `base.TYPES` with every topic."""

from caromlab.streaming.messages import gaze, hook, questions, system, task

__all__ = ["gaze", "hook", "questions", "system", "task"]
