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
    path: Flag = False,
    width: int | None = None,
    agent: str | None = None,
    settings: Settings = (),
    seed: int = 0,
    overwrite: OverwriteFlag = False,
    json: Json = False,
) -> None:
    """Draw scenes, or save an episode as a GIF or video.

    Parameters
    ----------
    scenes
        Scene files or folders.
    out
        A .png for one sheet, a folder for one PNG each, or .gif, .mp4 or .webm for a film of each
        scene in turn. Videos need ffmpeg. The default is a new file here.
    path
        Draw the ball's true path in still pictures.
    width
        The width of each scene, in pixels.
    agent
        Film this agent's simulations, belief and answer.
    seed
        Equal seeds give equal episodes.
    """
    from caromlab.services.pictures.show import show_scenes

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
