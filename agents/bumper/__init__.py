"""Agents for the bumper task."""
