"""`caromlab key`."""

from pathlib import Path

from caromlab.services.cli.output import OverwriteFlag


def key(file: Path, /, *, overwrite: OverwriteFlag = False) -> None:
    """Make a key file, which lets other machines connect to a session.

    Parameters
    ----------
    file
        The file to write. Anyone with a copy can read and send the session's messages.
    """
    from caromlab.envs.files.outputs import writing_file
    from caromlab.streaming.keys import write_key

    with writing_file(file, overwrite) as draft:
        write_key(draft)
    print(f"Wrote {file}. Give it to the session and to each client as its key.")
