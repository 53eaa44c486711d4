"""`caromlab compare`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from caromlab.services.cli.data_options import Exclude, GazeFile, Scenes, open_data
from caromlab.services.cli.long_work import Cores, Hold, Noise, Rounds, Scheduler, Starts, long_work
from caromlab.services.cli.output import Json, Settings, parse_settings, print_json

Flag = Annotated[bool, Parameter(negative="")]


def compare(
    data: str,
    /,
    *agents: str,
    ablate: Flag = False,
    refit_ablations: Flag = False,
    folds: int = 5,
    noise: Noise = False,
    settings: Settings = (),
    hold: Hold = (),
    scenes: Scenes = (),
    gaze: GazeFile = None,
    exclude: Exclude = (),
    starts: Starts = 4,
    rounds: Rounds = 5,
    seed: int = 0,
    jobs: Cores = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Cross-validate agents beside the papers' models and the clock, all in the same folds.

    If it is stopped, the same command resumes it. With several agents, --set and --hold take
    AGENT:key for one of them.

    Parameters
    ----------
    data
        plinko2022, bumper2016 or jtap2025; a CSV of responses; or a folder of recordings.
    agents
        Built-in names, module:callable, plug-ins, or fit files. Each is refitted in every fold.
    ablate
        Add a row for each named mechanism switched off, with the policy refitted.
    refit_ablations
        As --ablate, but refit the costly parameters of each ablation too.
    folds
        How many folds of scenes. Related scenes share a fold.
    seed
        Seeds the simulations and the folds.
    """
    from caromlab.agents.fitting.compare import compare_agents
    from caromlab.services.agent_names import require_parameters
    from caromlab.services.cli.tables import print_table
    from caromlab.services.reports.fit_tables import describe_comparison

    for agent in agents:
        require_parameters(agent)
    dataset, values = open_data(data, scenes, gaze, exclude), parse_settings(settings)
    choices: dict[str, Any] = {"folds": folds, "noise": noise, "hold": tuple(hold), "seed": seed}
    choices |= {"starts": starts, "rounds": rounds}
    choices |= {"ablate": ablate, "refit_ablations": refit_ablations}
    with long_work(jobs, scheduler, Path(), data, agents, values, choices) as compute:
        comparison = compare_agents(agents, dataset, values, compute=compute, **choices)
    document, tables = describe_comparison(comparison, dataset, seed)
    if json:
        print_json(document)
        return
    for table in tables:
        print_table(table)
        print()
