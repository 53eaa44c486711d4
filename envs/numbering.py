"""Find a name that is not taken, by adding a number to one that is."""

import itertools
from collections.abc import Iterator


def numbered(name: str, pattern: str = "{}-{}") -> Iterator[str]:
    """Yield the name, and then the name with 2, 3 and so on, as `pattern` joins them."""
    yield name
    for number in itertools.count(2):
        yield pattern.format(name, number)
