"""Live sessions: the experiment, the live models, and the checks that come before a session."""
