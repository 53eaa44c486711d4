"""`caromlab generate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from caromlab.envs.engine.interpreter import python_allowed
from caromlab.services.cli.output import Json, OverwriteFlag, parse_settings, print_fields

MAX_SCENES = 100_000


@python_allowed()
def generate(
    task: str,
    /,
    *,
    out: Path,
    n: Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=MAX_SCENES))] = None,
    seed: int | None = None,
    options: Annotated[Sequence[str], Parameter(name="--set", negative="")] = (),
    vary: Annotated[Sequence[str], Parameter(negative="")] = (),
    label: Annotated[Sequence[str], Parameter(negative="")] = (),
    overwrite: OverwriteFlag = False,
    json: Json = False,
) -> None:
    """Make stimuli.

    Each scene is written to a JSON file of its own.

    Parameters
    ----------
    task
        The name of an installed task, such as plinko, bumper or collision.
    out
        The folder to write to.
    n
        The number of layouts. Without it, the task's default stimuli are written.
    seed
        The same seed gives the same scenes. The default is 0.
    options
        An option for the generator, as key=value. Repeat it for several. Plinko has min_entropy,
        max_entropy, jitter and radius. The bumper table has min_walls, max_walls, min_duration_s,
        max_duration_s, min_bounces, max_bounces, occluders, qualitative and speed. The collision
        task has actual, counterfactual, close_calls and speed.
    vary
        Make a version of each layout for each value, as key=value,value. Repeat it to cross two
        settings. The bumper table can vary occluders=on,off and a speed factor, such as speed=1,2.
    label
        A label for all of the scenes, as key=value. Repeat it for several.
    """
    from caromlab.envs.labels import read_label
    from caromlab.envs.matched import generate_scenes
    from caromlab.envs.scene_files import save_scenes
    from caromlab.envs.task import get_task

    levels: dict[str, list[str]] = {}
    for pair in vary:
        ((key, values),) = parse_settings([pair], "--vary").items()
        levels.setdefault(key, []).extend(map(str.strip, values.split(",")))
    labels = {key: read_label(text) for key, text in parse_settings(label, "--label").items()}
    settings = parse_settings(options)
    scenes = generate_scenes(task, n, seed, vary=levels, labels=labels, options=settings)
    files = save_scenes(get_task(task), scenes, out, overwrite)
    print_fields({"task": task, "scenes": len(files), "out": str(out)}, json)
