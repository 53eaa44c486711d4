"""Which failures are the user's to fix."""

from caromlab.envs.errors import InputError
from caromlab.streaming.errors import StreamingError

EXPECTED_ERRORS = (InputError, StreamingError, OSError, ModuleNotFoundError)
"""Failures whose message says it all. Any other is a bug, and keeps its traceback."""
