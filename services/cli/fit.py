"""`caromlab fit`."""

import re
from pathlib import Path
from typing import Literal

from caromlab.services.cli.long_work import DEFAULTS, FitOptions, long_work
from caromlab.services.cli.output import Flag, OverwriteFlag, parse_settings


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
    from caromlab.agents.data.levels import split_data
    from caromlab.agents.fitting import recovery
    from caromlab.agents.fitting.per_level import check_level_paths, unused_level_path
    from caromlab.agents.loading.names import agent_files, agent_label
    from caromlab.envs.files.outputs import protecting
    from caromlab.services import modelling
    from caromlab.services.datasets import data_files
    from caromlab.services.reports import fit_tables, recovery_tables

    dataset, values, by = options.open(data, person), parse_settings(options.settings), options.by
    parts = split_data(dataset, by)
    words = [agent_label(agent), *([] if person is None else [person]), "fit"]
    out = out or unused_level_path(re.sub(r"\W+", "-", "-".join(words)).strip("-"), by, parts)
    inputs = *agent_files(agent), *data_files(data, *options.scenes, options.gaze)
    paths = check_level_paths(out, by, parts, permission := protecting(overwrite, *inputs))
    choices = options.choices(folds=folds, grid=not search, people=people)
    identity = agent, data, person, recover, values, choices, by
    with long_work(out.parent, *identity) as work:
        work |= options.workers()
        if recover is None:
            found = modelling.fit(agent, dataset, by=by, settings=values, **choices, **work)
            found.save(out, permission)
            described = [*map(fit_tables.describe_fit, found.values(), paths)]
        else:
            choices["compute"] = modelling.compute(**work)
            samples = (
                recovery.recover(agent, it, recover, values, **choices) for it in parts.values()
            )
            described = [*map(recovery_tables.describe_recovery, samples)]
    options.show(fit_tables.describe_levels(by, dict(zip(parts, described, strict=True))))
