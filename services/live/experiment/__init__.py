"""The experiment: its protocol, its frames, its keys and the window that shows it."""
