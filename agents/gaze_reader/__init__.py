"""`gaze-reader`: the coming answer, from a scene-only model and where the person has looked."""
