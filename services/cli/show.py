"""`caromlab show`."""

from pathlib import Path

from caromlab.services.cli.output import (
    Flag,
    Json,
    OverwriteFlag,
    Settings,
    parse_settings,
    print_fields,
)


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
    """Draw scenes, or film an agent's episode or a recorded trial.

    Parameters
    ----------
    scenes
        Scene files or folders, or one recording.
    out
        A .png for one sheet, a folder for one PNG each, or .gif, .mp4 or .webm for a film of each
        scene in turn. The default is a new file here.
    trial
        The recording's trial to film, by its number in an export.
    path
        Draw the ball's true path in still pictures.
    width
        The width of each scene, in pixels.
    agent
        Film this agent's simulations, belief and answer. In a recording, draw only this model.
    seed
        Equal seeds give equal episodes.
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
