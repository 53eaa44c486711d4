"""Messages, the hub, recordings and gaze sources."""
