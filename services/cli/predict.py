"""`caromlab predict`."""

from contextlib import closing
from pathlib import Path
from typing import Any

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
        The CSV file to write. Plinko: scene,p1,p2,p3,log_effort. Bumper table, every 0.1 s:
        scene,time_s,p_red,p_green,p_none.
    seed
        Equal seeds give equal predictions.
    """
    from caromlab.agents import predict as library
    from caromlab.agents.data.csv_writer import write_csv
    from caromlab.agents.loading.names import agent_files, is_address
    from caromlab.agents.registry import resolve_agent
    from caromlab.envs.files.outputs import protecting, writing_file
    from caromlab.envs.scene_files import load_scenes

    task, loaded = load_scenes(scenes)
    values = parse_settings(settings)
    with writing_file(out, protecting(overwrite, *scenes, *agent_files(agent))) as draft:
        if is_address(agent):
            remote: Any = resolve_agent(agent, task.name, values)
            with closing(remote):
                predictions = library.predict(remote, task, loaded, seed)
        else:
            predictions = library.predict(agent, task, loaded, seed, settings=values)
        write_csv(draft, library.prediction_columns(task, loaded, predictions))
    print_fields({"scenes": len(loaded), "rows": len(predictions.action), "out": str(out)}, json)
