"""The error for a file, device or link that cannot work."""


class StreamingError(Exception):
    """A recording, a gaze file, a device or a link cannot be used.

    The message is one line that names the file, device or address, and the cause.

    Examples
    --------
    >>> try:
    ...     cl.verify_recording("missing.sqlite")
    ... except cl.StreamingError as error:
    ...     print(error)
    missing.sqlite: no such recording
    """
