"""Plinko's prediction task, as a caromlab plug-in."""
