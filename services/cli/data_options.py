"""The options by which commands name human data, and the function that loads them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from caromlab.services.cli.output import print_notices

if TYPE_CHECKING:
    from caromlab.agents.data.dataset import Dataset

Scenes = Annotated[
    Sequence[Path],
    Parameter(
        negative="",
        consume_multiple=True,
        help="The scene files or folders that a CSV of responses refers to.",
    ),
]
GazeFile = Annotated[
    Path | None, Parameter(name="--gaze", help="A CSV file of the participants' gaze samples.")
]
Exclude = Annotated[
    Sequence[str],
    Parameter(negative="", help="The id of a participant to leave out. Repeat it for several."),
]
Conditions = Annotated[
    Sequence[str],
    Parameter(
        name="--condition",
        negative="",
        help="The condition to analyse. Repeat it to pool several conditions.",
    ),
]


def open_data(
    data: str | Path | Sequence[str | Path],
    scenes: Sequence[Path] = (),
    gaze: Path | None = None,
    exclude: Sequence[str] = (),
    conditions: Sequence[str] = (),
    by: Sequence[str] = (),
    person: str | None = None,
) -> "Dataset":
    """Load a DATA argument, and say on stderr which trials are left out and who is flagged.

    With `by`, all conditions are kept, since the labels in `by` may be what separates them.
    """
    from caromlab.agents.data.levels import split_data
    from caromlab.services.datasets import load_data, remarks, resolve_data

    dataset = (load_data if by else resolve_data)(data, scenes, gaze, exclude, conditions)
    if person is not None:
        dataset = dataset.select_people([person])
    parts = split_data(dataset, by).values() if by else ()
    own = [f"{part.name}: {note}" for part in parts for note in part.notes[len(dataset.notes) :]]
    print_notices(*remarks(dataset), *own)
    return dataset
