"""`caromlab forecast`."""

from pathlib import Path

from caromlab.services.cli.data_options import Conditions, Exclude, Scenes
from caromlab.services.cli.output import (
    Json,
    OverwriteFlag,
    Settings,
    parse_settings,
    print_fields,
    print_notices,
)


def forecast(
    agent: str,
    data: list[str],
    /,
    *,
    out: Path | None = None,
    scenes: Scenes = (),
    exclude: Exclude = (),
    conditions: Conditions = (),
    seed: int = 0,
    settings: Settings = (),
    overwrite: OverwriteFlag = False,
    json: Json = False,
) -> None:
    """Score how well an agent predicts each trial from that person's earlier trials.

    Parameters
    ----------
    agent
        The agent: a built-in or plug-in name, your own code as module:callable, a fit file, or
        the address tcp://HOST:PORT of an agent in another process.
    data
        The name of a public study, such as plinko2022, a CSV file of responses, or recordings or
        their folder.
    out
        A CSV file for the agent's beliefs. It has one row for each decision of each person.
    seed
        The random seed. To match a live session, give the seed of its rig.
    """
    from contextlib import nullcontext

    from caromlab.agents.data.csv_writer import write_csv
    from caromlab.agents.loading.names import agent_files
    from caromlab.envs.files.outputs import protecting, writing_file
    from caromlab.services import forecasting
    from caromlab.services.datasets import data_files, load_data, remarks

    values = parse_settings(settings)
    kept = protecting(overwrite, *data_files(data, *scenes), *agent_files(agent, *values.values()))
    with writing_file(out, kept) if out else nullcontext() as draft:
        dataset = load_data(data, scenes, exclude=exclude, conditions=conditions)
        print_notices(*remarks(dataset))
        result = forecasting.forecast(agent, dataset, settings=values, seed=seed)
        if draft:
            write_csv(draft, result.beliefs)
    print_fields(result.summary() | ({"out": str(out)} if out else {}), json)
