"""The processes that live sessions and replays share: the supervisor, gaze and the monitor."""
