"""The options and the progress display that `fit`, `compare` and `bench` share."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from caromlab.envs.progress import Progress
from caromlab.services.cli.data_options import Conditions, Exclude, GazeFile, Scenes, open_data
from caromlab.services.cli.output import (
    Flag,
    Json,
    Settings,
    parse_settings,
    print_json,
    print_notices,
)

if TYPE_CHECKING:
    from caromlab.agents.data.dataset import Dataset
    from caromlab.envs.files.outputs import Overwrite
    from caromlab.services.long_runs import Runner
    from caromlab.services.reports.fit_tables import Described
Cores = Annotated[
    int | None, Parameter(name="--jobs", help="How many cores to use. The default is all.")
]
Scheduler = Annotated[
    str | None, Parameter(name="--scheduler", help="Run on the Dask cluster at this address.")
]

_LOG_EVERY_S = 10


def runner(jobs: int | None, scheduler: str | None) -> "Runner":
    """Return a runner that shows its progress and notices on stderr."""
    from caromlab.services.long_runs import Runner

    return Runner(jobs, scheduler, show_progress, print_notices)


@contextmanager
def show_progress() -> Iterator[Progress]:
    """Give a function that reports progress: as a bar in a terminal, or as lines in a log."""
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


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class FitOptions:
    loss: Literal["default", "likelihood"] = "default"
    """What a fit optimises: the task's usual loss, or the likelihood of the responses."""
    each_person: Flag = False
    """Also give each person their own values. This fits by likelihood, with partial pooling."""
    noise: Flag = False
    """Also fit the physics noise of a published model."""
    settings: Settings = ()
    hold: Annotated[tuple[str, ...], Parameter(negative="")] = ()
    """A parameter that keeps the agent's own value. Repeat it for several."""
    scenes: Scenes = ()
    gaze: GazeFile = None
    exclude: Exclude = ()
    conditions: Conditions = ()
    by: Annotated[tuple[str, ...], Parameter(negative="")] = ()
    """Analyse each value of this label separately. A label is any column of the trials, such as
    block, condition or a scene's label. Repeat it to cross several labels."""
    starts: int = 4
    """The number of starting points of the search."""
    rounds: int = 5
    """The greatest number of rounds in the search over parameters that change the simulations."""
    seed: int = 0
    """The random seed for the simulations and the folds."""
    jobs: Cores = None
    scheduler: Scheduler = None
    json: Json = False

    def choices(self, **more: object) -> dict[str, Any]:
        """Return the keywords that affect the result, together with a command's own."""
        shared = ("loss", "each_person", "noise", "hold", "starts", "rounds", "seed")
        settings = parse_settings(self.settings)
        return {key: getattr(self, key) for key in shared} | {"settings": settings} | more

    def runner(self) -> "Runner":
        return runner(self.jobs, self.scheduler)

    def protect(self, data: list[str], overwrite: bool) -> "Overwrite":
        """Return the permission to overwrite any file except those that the data come from."""
        from caromlab.envs.files.outputs import protecting
        from caromlab.services.datasets import data_files

        return protecting(overwrite, *data_files(data, *self.scenes, self.gaze))

    def open(self, data: str | list[str], person: str | None = None) -> "Dataset":
        chosen = self.exclude, self.conditions, self.by, person
        return open_data(data, self.scenes, self.gaze, *chosen)

    def show(self, described: "Described") -> None:
        from caromlab.services.cli.tables import print_tables

        document, tables = described
        if self.json:
            print_json(document)
        else:
            print_tables(tables)


DEFAULTS = FitOptions()
