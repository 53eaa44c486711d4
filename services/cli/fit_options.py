"""The options that `fit` and `compare` share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from caromlab.services.cli.data_options import Conditions, Exclude, GazeFile, Scenes, open_data
from caromlab.services.cli.long_work import Cores, Scheduler
from caromlab.services.cli.output import Flag, Json, Settings, print_json

if TYPE_CHECKING:
    from caromlab.agents.data.dataset import Dataset
    from caromlab.services.reports.fit_tables import Described


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class FitOptions:
    noise: Flag = False
    """Fit the physics noise of a paper's model too."""
    settings: Settings = ()
    hold: Annotated[tuple[str, ...], Parameter(negative="")] = ()
    """A parameter to leave unfitted. Repeatable."""
    scenes: Scenes = ()
    gaze: GazeFile = None
    exclude: Exclude = ()
    conditions: Conditions = ()
    starts: int = 4
    """How many starts a search has."""
    rounds: int = 5
    """The most rounds of the search over costly parameters."""
    seed: int = 0
    """Seeds the simulations and the folds."""
    jobs: Cores = None
    scheduler: Scheduler = None
    json: Json = False

    def choices(self, **more: object) -> dict[str, Any]:
        """The keywords that shape the result, with a command's own."""
        shared = ("noise", "hold", "starts", "rounds", "seed")
        return {key: getattr(self, key) for key in shared} | more

    def workers(self) -> dict[str, Any]:
        return {"jobs": self.jobs, "scheduler": self.scheduler}

    def open(self, data: str | list[str]) -> "Dataset":
        return open_data(data, self.scenes, self.gaze, self.exclude, self.conditions)

    def show(self, described: "Described") -> None:
        from caromlab.services.cli.tables import print_table

        document, tables = described
        if self.json:
            print_json(document)
            return
        for table in tables:
            print_table(table)
            print()


DEFAULTS = FitOptions()
