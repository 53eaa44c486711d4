"""How commands name human data, and what they say about it."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

if TYPE_CHECKING:
    from caromlab.agents.data.dataset import Dataset

Scenes = Annotated[
    Sequence[Path],
    Parameter(
        name="--scenes",
        negative="",
        consume_multiple=True,
        show_default=False,
        help="The scene files or folders that a CSV of responses refers to.",
    ),
]
GazeFile = Annotated[
    Path | None, Parameter(name="--gaze", help="A CSV file of the participants' gaze samples.")
]
Exclude = Annotated[
    Sequence[str],
    Parameter(
        name="--exclude",
        negative="",
        show_default=False,
        help="The id of a participant to leave out. Repeat it for several.",
    ),
]
Conditions = Annotated[
    Sequence[str],
    Parameter(
        name="--condition",
        negative="",
        show_default=False,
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
) -> "Dataset":
    """Resolve a DATA argument, and say on stderr what was left out and who is in doubt.

    With `by`, it keeps the conditions that are not the default, since a level may consist of one.
    """
    from caromlab.agents.data.levels import split_data
    from caromlab.services.datasets import load_data, remarks, resolve_data

    dataset = (load_data if by else resolve_data)(data, scenes, gaze, exclude, conditions)
    parts = split_data(dataset, by).values() if by else ()
    own = [f"{part.name}: {note}" for part in parts for note in part.notes[len(dataset.notes) :]]
    for remark in remarks(dataset) + own:
        print("caromlab:", remark, file=sys.stderr)
    return dataset
