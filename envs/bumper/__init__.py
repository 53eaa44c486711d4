"""The bumper table: which target will the ball reach? (Smith et al., 2013)"""

import lazy_loader

# The names in __init__.pyi load on first use, so that only those who need numba wait for it.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
