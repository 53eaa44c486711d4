"""The built-in trackers. Each is found through the entry-point group `caromlab.trackers`."""
