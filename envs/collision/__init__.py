"""The collision task: did one ball make the other go through a gate? (Gerstenberg et al., 2017)"""

import lazy_loader

# The names in __init__.pyi load on first use, so that only those who need numba wait for it.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
