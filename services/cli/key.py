"""`caromlab key`."""

from pathlib import Path

from caromlab.services.cli.output import OverwriteFlag


def key(file: Path, /, *, overwrite: OverwriteFlag = False) -> None:
    """Make the key that lets other machines connect.

    Parameters
    ----------
    file
        Where to write it. Whoever has a copy can read and write the session's messages.
    """
    from caromlab.envs.files.outputs import writing_file
    from caromlab.streaming.keys import write_key

    with writing_file(file, overwrite) as draft:
        write_key(draft)
    print(f"Wrote {file}. Give it to the session and to each client as its key.")
