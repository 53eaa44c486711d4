"""The processes that any stream needs, live or replayed: supervisor, tracking and monitor."""
