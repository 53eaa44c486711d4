"""The participant's screen, keys and mouse, and how one trial runs on them."""

import os

# Without this, pygame prints a greeting into a command's output as it is imported.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
