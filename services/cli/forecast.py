"""`caromlab forecast`."""

import sys
from pathlib import Path

from caromlab.services.cli.data_options import Conditions, Exclude, Scenes
from caromlab.services.cli.output import Json, OverwriteFlag, Settings, parse_settings, print_fields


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
    """Score an agent's belief before each trial, from that person's earlier trials alone.

    Parameters
    ----------
    agent
        A built-in name, module:callable, a plug-in, a fit file, or tcp://HOST:PORT.
    data
        A study's name, a CSV of responses, or recordings.
    out
        The CSV file to write. It has a row for each decision of each person, in order.
    seed
        Equal seeds give equal beliefs. A live session uses its rig's seed.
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
        for remark in remarks(dataset):
            print("caromlab:", remark, file=sys.stderr)
        result = forecasting.forecast(agent, dataset, settings=values, seed=seed)
        if draft:
            write_csv(draft, result.beliefs)
    print_fields(result.summary() | ({"out": str(out)} if out else {}), json)
