"""Closed-loop hooks: the frame that a hook gets, how hooks are loaded, and the built-in ones."""
