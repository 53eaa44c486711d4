"""The error for input that cannot work."""


class InputError(ValueError):
    """Bad input. The message is one line that names the source and the cause.

    Examples
    --------
    >>> try:
    ...     cl.get_task("plinco")
    ... except cl.InputError as error:
    ...     print(error)
    there is no task 'plinco'; did you mean 'plinko'?
    """
