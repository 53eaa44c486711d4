"""What the reader says beside a prediction. Reports match these, and load no model to do so."""

SCENE_ONLY = "scene only"
"""The end of every note of a prediction in which gaze had no part."""

NO_GAZE = f"no gaze: {SCENE_ONLY}"
UNRELATED_GAZE = f"unrelated gaze: {SCENE_ONLY}"
READING = "reading gaze"
