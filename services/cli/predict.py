"""`caromlab predict`."""

from pathlib import Path

from caromlab.services.cli.output import Json, OverwriteFlag, Settings, parse_settings, print_fields


def predict(
    agent: str,
    scenes: list[Path],
    /,
    *,
    out: Path,
    seed: int = 0,
    settings: Settings = (),
    overwrite: OverwriteFlag = False,
    json: Json = False,
) -> None:
    """Write an agent's predictions for scenes to a CSV file.

    Parameters
    ----------
    agent
        The agent: a built-in or plug-in name, your own code as module:callable, a fit file, or
        the address tcp://HOST:PORT of an agent in another process.
    scenes
        Scene files, or folders of them.
    out
        The CSV file to write. It has one row for each decision, with the probability of each
        answer.
    seed
        The random seed. The same seed gives the same predictions.
    """
    from caromlab.agents.data.csv_writer import write_csv
    from caromlab.agents.loading.names import agent_files
    from caromlab.envs.files.outputs import protecting, writing_file
    from caromlab.services import modelling

    with writing_file(out, protecting(overwrite, *scenes, *agent_files(agent))) as draft:
        frame = modelling.predict(agent, scenes, settings=parse_settings(settings), seed=seed)
        write_csv(draft, frame)
    counts = {"scenes": frame["scene"].n_unique(), "rows": len(frame)}
    print_fields(counts | {"out": str(out)}, json)
