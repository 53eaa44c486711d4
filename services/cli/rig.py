"""`caromlab rig`."""

from pathlib import Path

from caromlab.services.cli.output import OverwriteFlag
from caromlab.services.cli.session_options import Task


def rig(task: Task, out: Path | None = None, *, overwrite: OverwriteFlag = False) -> None:
    """Write a commented rig file with the procedure of the task's paper.

    Parameters
    ----------
    task
        The task.
    out
        The file to write: TASK.toml if not given.
    """
    from caromlab.services.rig.file import write_rig

    path = out or Path(f"{task}.toml")
    write_rig(task, path, overwrite)
    print(f"Wrote {path}. Measure your screen, choose a tracker, then: caromlab doctor {path}")
