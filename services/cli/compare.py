"""`caromlab compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from caromlab.services.cli.long_work import DEFAULTS, FitOptions, long_work
from caromlab.services.cli.output import Flag, OverwriteFlag, parse_settings, print_notices

if TYPE_CHECKING:
    from caromlab.agents.data.dataset import Dataset
    from caromlab.services.reports.fit_tables import Described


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
    from caromlab.agents.loading.names import agent_files
    from caromlab.envs.errors import InputError
    from caromlab.envs.files.outputs import check_outputs, protecting
    from caromlab.services import modelling
    from caromlab.services.datasets import data_files
    from caromlab.services.pages.json_tables import json_tables
    from caromlab.services.reports import comparison
    from caromlab.services.reports.comparison_tables import describe_comparisons

    if recover is not None and (out or ablate or refit_ablations):
        raise InputError("--recover takes neither --out nor --ablate; --json prints its result")
    dataset, values = options.open(data), parse_settings(options.settings)
    inputs = *agent_files(*agents), *data_files([data], *options.scenes, options.gaze)
    permission = protecting(overwrite, *inputs)
    check_outputs(comparison.comparison_files(out) if out else (), permission)
    choices, by = options.choices(folds=folds), options.by
    identity = data, agents, values, choices, by, ablate, refit_ablations, recover
    with long_work(Path(), *identity) as work:
        work |= options.workers()
        if recover is not None:
            choices |= {"settings": values, "compute": modelling.compute(**work)}
            options.show(_recover(agents, dataset, recover, by, choices))
            return
        choices |= {"ablate": ablate, "refit_ablations": refit_ablations}
        found = modelling.compare(agents, dataset, by=by, settings=values, **choices, **work)
        written = comparison.save_comparison(found, out, permission) if out else []
    document, tables = describe_comparisons(found)
    options.show((document | {"tables": json_tables(comparison.page_blocks(found))}, tables))
    if written:
        print_notices("wrote " + ", ".join(map(str, written)))


def _recover(
    agents: Sequence[str], data: "Dataset", samples: int, by: Sequence[str], choices: dict[str, Any]
) -> "Described":
    from caromlab.agents.data.levels import split_data
    from caromlab.agents.fitting.recovery import recover_models
    from caromlab.services.reports.fit_tables import describe_levels
    from caromlab.services.reports.recovery_tables import describe_model_recovery

    parts = split_data(data, by)
    found = {level: recover_models(agents, it, samples, **choices) for level, it in parts.items()}
    return describe_levels(by, {level: describe_model_recovery(it) for level, it in found.items()})
