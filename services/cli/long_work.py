"""The options, progress display and journal that `fit`, `compare` and `bench` share."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

Cores = Annotated[
    int | None, Parameter(name="--jobs", help="How many cores to use. The default is all.")
]
Scheduler = Annotated[
    str | None, Parameter(name="--scheduler", help="Run on the Dask cluster at this address.")
]

_LOG_EVERY_S = 10


@contextmanager
def long_work(folder: Path, *identity: Any) -> Iterator[dict[str, Any]]:
    """Show progress on stderr, and keep finished jobs in `folder` until the block succeeds.

    It gives the keywords `journal` and `progress`.
    """
    from caromlab.agents.fitting.journal import Journal, resumable

    with resumable(folder, *identity) as journal, show_progress() as progress:
        if kept := len(Journal(journal)):
            print(f"caromlab: resuming; {kept} finished jobs were kept", file=sys.stderr)
        yield {"journal": journal, "progress": progress}


@contextmanager
def show_progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar in a terminal. In a log, such as a Slurm job's, a line now and then."""
    import rich.console
    import rich.progress as bars

    if not sys.stderr.isatty():
        logged_s = time.monotonic()

        def log(stage: str, done: int, total: int) -> None:
            nonlocal logged_s
            if time.monotonic() - logged_s > _LOG_EVERY_S:
                logged_s = time.monotonic()
                print(f"{stage}: {done} of {total}", file=sys.stderr, flush=True)

        yield log
        return
    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        console=rich.console.Console(stderr=True),
        transient=True,
    ) as display:
        bar = display.add_task("starting", total=None)

        def draw(stage: str, done: int, total: int) -> None:
            change = display.update if display.tasks[0].description == stage else display.reset
            change(bar, description=stage, completed=done, total=total)

        yield draw
