"""`caromlab simulate`."""

from pathlib import Path
from typing import Literal

from caromlab.envs.engine.interpreter import python_allowed
from caromlab.services.cli.output import Json, OverwriteFlag, print_fields


@python_allowed()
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

    Plinko has the columns scene,hole,time_s,x,y, with a path from each hole. The bumper table has
    scene,time_s,x,y,outcome, with 60 rows a second and a row at each bounce. The collision task has
    scene,world,ball,time_s,x,y, where world says whether the balls are together or alone.

    Parameters
    ----------
    scenes
        Scene files or folders.
    out
        The CSV file to write.
    engine
        The physics engine. pymunk is slower, and is the reference for the compiled engine.
    """
    from caromlab.agents.data.csv_writer import write_csv
    from caromlab.envs.files.outputs import protecting, writing_file
    from caromlab.envs.scene_files import load_scenes

    task, loaded = load_scenes(scenes)
    with writing_file(out, protecting(overwrite, *scenes)) as draft:
        columns = task.true_paths(loaded, engine)
        write_csv(draft, columns)
    print_fields({"scenes": len(loaded), "rows": len(columns["scene"]), "out": str(out)}, json)
