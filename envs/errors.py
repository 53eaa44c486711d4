"""The error for input that cannot work."""


class InputError(ValueError):
    """Bad input. The message is one line that names the source and the cause."""
