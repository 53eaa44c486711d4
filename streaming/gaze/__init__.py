"""Gaze files, the sources that need no hardware, and the online detector."""
