"""The bumper table in a live session."""
