"""`caromlab generate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from caromlab.services.cli.output import Json, OverwriteFlag, parse_settings, print_fields

MAX_SCENES = 100_000


def generate(
    task: str,
    /,
    *,
    out: Path,
    n: Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=MAX_SCENES))] = None,
    seed: int | None = None,
    options: Annotated[Sequence[str], Parameter(name="--set", negative="")] = (),
    overwrite: OverwriteFlag = False,
    json: Json = False,
) -> None:
    """Make stimuli.

    Parameters
    ----------
    task
        The name of an installed task, such as plinko or bumper.
    out
        The folder to write to, one file for each scene.
    n
        How many scenes. Without it, the task's default stimuli are written.
    seed
        Equal seeds give equal scenes; 0 if left out.
    options
        A generator option, as key=value. Repeatable. Plinko: min_entropy, max_entropy, jitter,
        radius. Bumper table: min_walls, max_walls, min_duration_s, max_duration_s, min_bounces,
        max_bounces, occluders, qualitative, speed.
    """
    from caromlab.envs.errors import InputError
    from caromlab.envs.scene_files import save_scenes
    from caromlab.envs.task import get_task

    chosen, settings = get_task(task), parse_settings(options)
    if n is None and (settings or seed is not None):
        raise InputError("--seed and --set need --n: the default stimuli are one fixed set")
    if clash := settings.keys() & {"n", "seed", "first"}:
        raise InputError(f"{clash.pop()!r} is not a generator option; see --help")
    scenes = chosen.default_scenes() if n is None else chosen.generate(n, seed or 0, 0, **settings)
    files = save_scenes(chosen, scenes, out, overwrite)
    print_fields({"task": chosen.name, "scenes": len(files), "out": str(out)}, json)
