"""`caromlab compare`."""

from pathlib import Path

from caromlab.services.cli.long_work import DEFAULTS, FitOptions, long_work
from caromlab.services.cli.output import Flag, parse_settings


def compare(
    data: str,
    /,
    *agents: str,
    ablate: Flag = False,
    refit_ablations: Flag = False,
    folds: int = 5,
    options: FitOptions = DEFAULTS,
) -> None:
    """Cross-validate agents beside the task's published models, all in the same folds.

    If it is stopped, the same command resumes it. With several agents, --set and --hold take
    AGENT:key for one of them.

    Parameters
    ----------
    data
        A study's name, such as plinko2022; a CSV of responses; or a folder of recordings.
    agents
        Built-in names, module:callable, plug-ins, or fit files. Each is refitted in every fold.
    ablate
        Add a row for each named mechanism switched off, with the policy refitted.
    refit_ablations
        As --ablate, but refit the costly parameters of each ablation too.
    folds
        How many folds of scenes. Related scenes share a fold.
    """
    from caromlab.services import modelling
    from caromlab.services.reports.fit_tables import describe_comparison, describe_levels

    dataset, values = options.open(data), parse_settings(options.settings)
    choices = options.choices(folds=folds, ablate=ablate, refit_ablations=refit_ablations)
    identity = data, agents, values, choices, options.by
    with long_work(Path(), *identity) as work:
        work |= options.workers()
        found = modelling.compare(
            agents, dataset, by=options.by, settings=values, **choices, **work
        )
    levels = found.levels if options.by else {(): found}
    described = {key: describe_comparison(it, levels.values()) for key, it in levels.items()}
    options.show(describe_levels(options.by, described))
