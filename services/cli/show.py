"""`caromlab show`."""

from pathlib import Path

from caromlab.envs.engine.interpreter import python_allowed
from caromlab.services.cli.output import (
    Flag,
    Json,
    OverwriteFlag,
    Settings,
    parse_settings,
    print_fields,
)


@python_allowed()
def show(
    scenes: list[Path],
    /,
    *,
    out: Path | None = None,
    trial: int | None = None,
    path: Flag = False,
    width: int | None = None,
    agent: str | None = None,
    settings: Settings = (),
    seed: int = 0,
    overwrite: OverwriteFlag = False,
    json: Json = False,
) -> None:
    """Draw scenes, or make a film of an agent or of a recorded trial.

    Parameters
    ----------
    scenes
        Scene files or folders. With --trial, give one recording instead.
    out
        Where to write. A .png gives one sheet of all scenes, a folder gives one PNG for each scene,
        and a .gif, .mp4 or .webm gives a film. The default is a new file in this folder.
    trial
        The trial of the recording to film, as numbered in the exported column `trial`.
    path
        Draw the ball's true path in still pictures.
    width
        The width of each scene, in pixels.
    agent
        Film this agent's simulations, belief and answer. With --trial, draw only this model.
    seed
        The random seed of the agent. The same seed gives the same film.
    """
    from caromlab.envs.errors import InputError
    from caromlab.services.pictures.show import show_scenes, show_trial

    if trial is not None:
        if len(scenes) > 1 or path or settings:
            raise InputError("--trial goes with one recording, and without --path or --set")
        file = show_trial(scenes[0], trial, out, width_px=width, model=agent, overwrite=overwrite)
        print_fields({"trial": trial, "out": str(file)}, json)
        return
    values = parse_settings(settings)
    count, written = show_scenes(
        scenes,
        out,
        path=path,
        width_px=width,
        agent=agent,
        settings=values,
        seed=seed,
        overwrite=overwrite,
    )
    print_fields({"scenes": count, "out": str(written)}, json)
