"""`caromlab simulate`."""

from pathlib import Path
from typing import Literal

from caromlab.services.cli.output import Json, OverwriteFlag, print_fields


def simulate(
    scenes: list[Path],
    /,
    *,
    out: Path,
    engine: Literal["compiled", "pymunk"] = "compiled",
    overwrite: OverwriteFlag = False,
    json: Json = False,
) -> None:
    """Write the true paths of scenes.

    Parameters
    ----------
    scenes
        Scene files or folders.
    out
        The CSV file to write. Plinko, from each hole: scene,hole,time_s,x,y. Bumper table:
        scene,time_s,x,y,outcome, 60 times a second and at each bounce.
    engine
        pymunk is the slower reference.
    """
    from caromlab.agents.data.csv_writer import write_csv
    from caromlab.envs.files.outputs import protecting, writing_file
    from caromlab.envs.scene_files import load_scenes

    task, loaded = load_scenes(scenes)
    with writing_file(out, protecting(overwrite, *scenes)) as draft:
        columns = task.true_paths(loaded, engine)
        write_csv(draft, columns)
    print_fields({"scenes": len(loaded), "rows": len(columns["scene"]), "out": str(out)}, json)
