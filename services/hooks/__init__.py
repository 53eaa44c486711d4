"""Closed-loop hooks: what one is given, how one is found, and the built-in ones."""
