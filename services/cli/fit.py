"""`caromlab fit`."""

from pathlib import Path
from typing import Literal

from caromlab.services.cli.long_work import DEFAULTS, FitOptions
from caromlab.services.cli.output import Flag, OverwriteFlag


def fit(
    agent: str,
    data: list[str],
    /,
    *,
    out: Path | None = None,
    folds: int = 0,
    person: str | None = None,
    people: Literal["all", "half"] | None = None,
    search: Flag = False,
    recover: int | None = None,
    overwrite: OverwriteFlag = False,
    options: FitOptions = DEFAULTS,
) -> None:
    """Find the parameters with which an agent behaves most like people.

    If the command is interrupted, run it again to continue where it stopped.

    Parameters
    ----------
    agent
        The agent: a built-in or plug-in name, your own code as module:callable, or a fit file.
    data
        The name of a public study, such as plinko2022, a CSV file of responses, or recordings or
        their folder.
    out
        The fit file to write. The default is AGENT-fit.json, with a number added if that file
        exists. With --by, each level gets its own file, with the level added to the name.
    folds
        Also cross-validate the fit, with this many folds of scenes.
    person
        Fit and score only the participant with this id.
    people
        Fit to all participants, or to the first half. By default, a paper's grid uses the first
        half and the search uses all. The scores are always for all participants.
    search
        Use the continuous search, even if the agent's paper used a grid.
    recover
        Check parameter recovery: simulate this many studies with known parameters, and fit each
        one. No fit file is written.
    """
    from caromlab.services.long_runs import run_fit

    described = run_fit(
        agent,
        options.open(data, person),
        data,
        options.runner(),
        out=out,
        overwrite=options.protect(data, overwrite),
        by=options.by,
        person=person,
        recover=recover,
        **options.choices(folds=folds, grid=not search, people=people),
    )
    options.show(described)
