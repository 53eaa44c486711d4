"""Intuitive-physics tasks for agents and for people, with models that predict beside the person.

Each name loads on first use, so that importing caromlab takes no time.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
