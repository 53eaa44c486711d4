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
    """Fit an agent's parameters to people. If it is stopped, the same command resumes it.

    Parameters
    ----------
    agent
        A built-in name, module:callable, a plug-in, or a fit file.
    data
        A study's name, such as plinko2022; a CSV of responses; or recordings.
    out
        The fit file to write. The default is AGENT-fit.json, numbered if that exists.
    folds
        Also cross-validate, in this many folds of scenes.
    person
        Fit and score this participant alone.
    people
        Whom to fit to. By default a grid takes the first half, and a search all.
    search
        Use the continuous search in place of the paper's grid.
    recover
        Write no fit, but recover known parameters from this many samples of simulated people.
    """
    from caromlab.agents.fitting import recovery
    from caromlab.agents.fitting.fit_file import check_fit_path
    from caromlab.agents.loading.names import agent_files, agent_label
    from caromlab.envs.files.outputs import protecting, unused_path
    from caromlab.services import modelling
    from caromlab.services.datasets import data_files
    from caromlab.services.reports import fit_tables

    words = [agent_label(agent), *([] if person is None else [person]), "fit"]
    out = out or unused_path(re.sub(r"\W+", "-", "-".join(words)).strip("-"), ".json")
    inputs = *agent_files(agent), *data_files(data, *options.scenes, options.gaze)
    check_fit_path(out, permission := protecting(overwrite, *inputs))
    dataset, values = options.open(data), parse_settings(options.settings)
    if person is not None:
        dataset = dataset.select_people([person])
    choices = options.choices(folds=folds, grid=not search, people=people)
    identity = agent, data, person, recover, values, choices
    with long_work(out.parent, *identity) as work:
        work |= options.workers()
        if recover is None:
            found = modelling.fit(agent, dataset, settings=values, **choices, **work)
            found.save(out, permission)
            described = fit_tables.describe_fit(found, out)
        else:
            compute = modelling.compute(**work)
            samples = recovery.recover(agent, dataset, recover, values, compute=compute, **choices)
            described = fit_tables.describe_recovery(samples)
    options.show(described)
