"""`caromlab key`."""

from pathlib import Path


def key(file: Path, /) -> None:
    """Make the key that lets other machines connect.

    Parameters
    ----------
    file
        Where to write it. Whoever has a copy can read and write the session's messages.
    """
    from caromlab.streaming.keys import write_key

    write_key(file)
    print(f"Wrote {file}. Give it to the session and to each client as its key.")
