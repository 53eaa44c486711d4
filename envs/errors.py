"""The error for bad input, and helpers that word its messages."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager


class InputError(ValueError):
    """The error that caromlab raises for a bad file, name or value.

    Its message is one line that says where the fault is and what is wrong. Raise it in your own
    task or agent, and the commands will print the message without a traceback.

    Examples
    --------
    >>> try:
    ...     cl.get_task("plinco")
    ... except cl.InputError as error:
    ...     print(error)
    there is no task 'plinco'; did you mean 'plinko'?
    """


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the name of a file, or of another source, in front of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def check_known(what: str, name: str, known: Collection[str]) -> str:
    """Return `name` if it is one of `known`, or else raise an error that lists those."""
    if name not in known:
        raise InputError(f"there is no {what} {name!r}; choose {', '.join(known)}")
    return name


def listing(names: Sequence[str], limit: int = 8) -> str:
    """Join names with commas for a message, and count those beyond the limit."""
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def count_of(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun, as in "1 trial" and "2 trials"."""
    return f"{number} {noun if number == 1 else plural or noun + 's'}"
