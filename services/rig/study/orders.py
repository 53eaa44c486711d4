"""Random orders that depend only on a seed and a person's id, and balanced Latin squares."""

import hashlib
from collections.abc import Sequence
from typing import TypeVar

import msgspec

T = TypeVar("T")


def digest(*values: object) -> bytes:
    """Hash values into random bytes.

    Unlike a generator's output, no library update changes them.
    """
    return hashlib.sha256(msgspec.json.encode(values)).digest()


def shuffled(items: Sequence[T], *salt: object) -> list[T]:
    return [items[n] for n in sorted(range(len(items)), key=lambda n: digest(*salt, n))]


def latin_rows(size: int) -> int:
    """Return the number of rows of a balanced Latin square. An odd size needs twice as many."""
    return size * (1 + size % 2) if size > 1 else 1


def latin_order(items: Sequence[T], row: int) -> list[T]:
    """A row, from 0, of the design of Williams (1949).

    Over all rows, each item is equally often at each place, and directly after each other item.
    """
    size = len(items)
    first = [(n + 1) // 2 if n % 2 else -(n // 2) for n in range(size)]
    order = [items[(n + row) % size] for n in first]
    return order if row < size else order[::-1]


def interleaved(lists: Sequence[Sequence[T]], *salt: object) -> list[T]:
    """Merge several lists at random, keeping the order within each list."""
    sources = [iter(items) for items in lists]
    turns = [source for source, items in zip(sources, lists, strict=True) for _ in items]
    return [next(source) for source in shuffled(turns, *salt)]


def spread(extra: Sequence[T], among: Sequence[T], *salt: object) -> list[T]:
    """Spread the `extra` items through a list.

    The list is cut into equal parts, and each part gets one item at a random place. No extra item
    comes first.
    """
    places = [
        (n + int.from_bytes(digest(*salt, n)[:4]) / 2**32) / len(extra) * len(among)
        for n in range(len(extra))
    ]
    placed = [*enumerate(among), *zip(places, extra, strict=True)]
    return [item for _, item in sorted(placed, key=lambda pair: pair[0])]
