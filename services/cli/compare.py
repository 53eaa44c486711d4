"""`caromlab compare`."""

from pathlib import Path

from caromlab.services.cli.long_work import DEFAULTS, FitOptions
from caromlab.services.cli.output import Flag, OverwriteFlag, print_notices


def compare(
    data: str,
    /,
    *agents: str,
    out: Path | None = None,
    ablate: Flag = False,
    refit_ablations: Flag = False,
    folds: int = 5,
    recover: int | None = None,
    overwrite: OverwriteFlag = False,
    options: FitOptions = DEFAULTS,
) -> None:
    """Compare agents with the task's published models, by cross-validation in the same folds.

    If the command is interrupted, run it again to continue where it stopped. To apply --set or
    --hold to only one of the agents, write the key as AGENT:key.

    Parameters
    ----------
    data
        The name of a public study, such as plinko2022, a CSV file of responses, or a folder of
        recordings.
    agents
        The agents: built-in or plug-in names, your own code as module:callable, fit files, or
        addresses as tcp://HOST:PORT. Their parameters are fitted again in every fold.
    out
        A folder for the page comparison.html, and the tables comparison.csv and people.csv.
    ablate
        Also score each agent with its mechanisms switched off, one at a time. Only the parameters
        that turn simulations into decisions are fitted again.
    refit_ablations
        Do what --ablate does, and also refit the parameters that change the simulations.
    folds
        The number of folds. Related scenes are kept in the same fold.
    recover
        Check model recovery: simulate this many studies from each model, and count how often the
        true model wins the comparison.
    """
    from caromlab.services.long_runs import run_comparison

    described, written = run_comparison(
        agents,
        options.open(data),
        [data],
        options.runner(),
        out=out,
        overwrite=options.protect([data], overwrite),
        by=options.by,
        ablate=ablate,
        refit_ablations=refit_ablations,
        recover=recover,
        **options.choices(folds=folds),
    )
    options.show(described)
    if written:
        print_notices("wrote " + ", ".join(map(str, written)))
