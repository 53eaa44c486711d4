"""The error for a file, device or link that cannot work."""


class StreamingError(Exception):
    """The error raised when a recording, a gaze file, a device or a connection cannot be used.

    Its message is one line that names the file, device or address, and gives the cause.

    Examples
    --------
    >>> try:
    ...     cl.verify_recording("missing.sqlite")
    ... except cl.StreamingError as error:
    ...     print(error)
    missing.sqlite: no such recording
    """
