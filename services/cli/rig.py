"""`caromlab rig`."""

from pathlib import Path

from caromlab.services.cli.output import OverwriteFlag
from caromlab.services.cli.session_options import Task


def rig(task: Task, out: Path | None = None, *, overwrite: OverwriteFlag = False) -> None:
    """Write a rig file, in which you then describe your screen, keys, tracker and models.

    The file has a comment on each setting, and follows the procedure of the task's paper.

    Parameters
    ----------
    task
        The task that the rig will run.
    out
        The file to write. The default is TASK.toml.
    """
    from caromlab.services.rig.file import write_rig

    path = out or Path(f"{task}.toml")
    write_rig(task, path, overwrite)
    print(f"Wrote {path}. Measure your screen, choose a tracker, then: caromlab doctor {path}")
