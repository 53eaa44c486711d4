"""The error for a file, device or link that cannot work."""


class StreamingError(Exception):
    """The message is one line that names the file, device or address, and the cause."""
