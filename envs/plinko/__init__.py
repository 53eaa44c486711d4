"""Plinko: which hole did the ball fall from? (Beller, Xu, Linderman and Gerstenberg, 2022)"""

import lazy_loader

# The names in __init__.pyi load on first use, so that only those who need numba wait for it.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
