"""Options and printing that the commands of live sessions share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from caromlab.envs.task import task_names

if TYPE_CHECKING:
    from caromlab.services.live.session import Live
    from caromlab.services.live.setup import Tally

    Task = str
else:
    Task = Literal[task_names()]

Scenes = Annotated[
    Sequence[Path],
    Parameter(
        negative="",
        consume_multiple=True,
        show_default=False,
        help="Scene files or folders. Without them, scenes are generated.",
    ),
]
Models = Annotated[
    Sequence[str],
    Parameter(
        name="--model",
        negative="",
        show_default=False,
        help="An agent to run live, in place of the task's usual ones. Repeatable.",
    ),
]
StudyName = Annotated[
    str | None,
    Parameter(
        name="--study",
        help="A study file, module:name for a study in Python, or TASK-paper for a paper's own.",
    ),
]
Trials = Annotated[int | None, Parameter(help="How many trials: 10, or each given scene once.")]
Out = Annotated[
    Path | None, Parameter(help="The recording: a new file in this folder if not given.")
]
Seed = Annotated[int, Parameter(help="For the scenes, their order and all that is simulated.")]


def print_places(live: "Live") -> None:
    """Say where a session can be seen, joined and found afterwards."""
    if live.monitor_url:
        print(f"Monitor: {live.monitor_url}")
    print(f"Hub: {live.supervisor.address}")
    print(f"Recording: {live.recording}")
    print("Ctrl-C ends the session and keeps the recording.", flush=True)


def print_tally(tally: "Tally") -> None:
    """Say how far a session got, and what to do next."""
    if not tally.recording:
        print("The participant has not agreed to take part, so nothing was kept.")
        return
    planned = f" of {tally.planned}" if tally.planned else ""
    print(f"{tally.finished}{planned} trials are in {tally.recording}")
    if tally.outcome not in ("", "finished"):
        print(f"The study ended the session early: {tally.reason}.")
    if tally.finished:
        print(f'See them with: caromlab report "{tally.recording}"')
