"""The versions that a result is stamped with."""

import platform
from importlib.metadata import version

_PACKAGES = ("caromlab", "gymnasium", "numba", "numpy")


def versions() -> dict[str, str]:
    """Those of Python and of the packages whose code shapes a result."""
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
