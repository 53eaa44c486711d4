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
    """Write an agent's predictions for scenes.

    Parameters
    ----------
    agent
        A built-in name, module:callable, a plug-in, a fit file, or tcp://HOST:PORT.
    scenes
        Scene files or folders.
    out
        The CSV file to write. It has a row for each decision, with the scene and the belief.
    seed
        Equal seeds give equal predictions.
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
