"""Options and printing that the commands of live sessions share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from caromlab.envs.errors import count_of
from caromlab.envs.task import task_names

if TYPE_CHECKING:
    from caromlab.services.live.session import Live
    from caromlab.services.live.setup import RunSummary

    Task = str
else:
    Task = Literal[task_names()]

Scenes = Annotated[
    Sequence[Path],
    Parameter(
        negative="",
        consume_multiple=True,
        help="Scene files or folders. Without them, scenes are generated.",
    ),
]
Models = Annotated[
    Sequence[str],
    Parameter(
        name="--model",
        negative="",
        help="A model to run in place of the task's usual ones. Repeat it for several.",
    ),
]
StudyName = Annotated[
    str | None,
    Parameter(
        name="--study",
        help="A study file, module:name for a study in Python, or TASK-paper for a paper's study.",
    ),
]
Trials = Annotated[
    int | None, Parameter(help="The number of trials. The default is 10, or each given scene once.")
]
Out = Annotated[
    Path | None, Parameter(help="The recording to write. The default is a new file in this folder.")
]
Seed = Annotated[
    int, Parameter(help="The random seed for the scenes, their order and the simulation.")
]


def print_places(live: "Live") -> None:
    """Say where a session can be seen, joined and found afterwards."""
    if live.monitor_url:
        print(f"Monitor: {live.monitor_url}")
    print(f"Hub: {live.supervisor.address}")
    print(f"Recording: {live.recording}")
    print("Ctrl-C ends the session and keeps the recording.", flush=True)


def print_summary(summary: "RunSummary") -> None:
    """Say how far a session got, and what to do next."""
    if not summary.recording:
        print("The participant has not agreed to take part, so nothing was kept.")
        return
    trials = count_of(summary.planned or summary.finished, "trial")
    share = f"{summary.finished} of {trials}" if summary.planned else trials
    print(f"Recorded {share} in {summary.recording}")
    if summary.outcome not in ("", "finished"):
        print(f"The study ended the session early: {summary.reason}.")
    if summary.finished:
        print(f'See them with: caromlab report "{summary.recording}"')
