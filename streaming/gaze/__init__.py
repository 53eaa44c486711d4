"""What all trackers build on: samples, gaze files, sources and the online detector."""
