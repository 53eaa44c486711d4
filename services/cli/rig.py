"""`caromlab rig`."""

from pathlib import Path

from caromlab.services.cli.session_options import Task


def rig(task: Task, out: Path | None = None) -> None:
    """Write a commented rig file with the procedure of the task's paper.

    Parameters
    ----------
    task
        The task.
    out
        The file to write: TASK.toml if not given. It must not exist.
    """
    from caromlab.services.rig.file import write_rig

    path = out or Path(f"{task}.toml")
    write_rig(task, path)
    print(f"Wrote {path}. Measure your screen, choose a tracker, then: caromlab doctor {path}")
