"""`caromlab show`: draw scenes or a recorded trial. The output's suffix chooses the format."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from caromlab.agents.agent import Closable
from caromlab.agents.loading.names import agent_label
from caromlab.agents.registry import make_agent
from caromlab.envs.checks import as_list
from caromlab.envs.draws import check_seed
from caromlab.envs.errors import InputError
from caromlab.envs.files.outputs import (
    PathLike,
    Permission,
    check_outputs,
    protecting,
    unused_path,
    writing_file,
    writing_folder,
)
from caromlab.envs.scene_files import Paths, load_scenes
from caromlab.services.pictures.film import film
from caromlab.services.pictures.stills import save_pictures, save_png, save_sheet
from caromlab.services.pictures.video import SUFFIXES, save_film

_WIDTHS_PX = range(100, 8001)


def show_scenes(
    paths: Paths,
    out: Path | None = None,
    *,
    path: bool = False,
    width_px: int | None = None,
    agent: str | None = None,
    settings: Mapping[str, str] | None = None,
    seed: int = 0,
    overwrite: Permission = False,
) -> tuple[int, Path]:
    """Write scenes as one PNG sheet, a folder of PNG files or a film.

    It returns the number of scenes and the path written. Without `out`, it writes a new file in the
    current folder, which is a GIF if there is an agent.
    """
    out = out or unused_path("scenes", ".gif" if agent else ".png")
    suffix = "" if out.is_dir() else out.suffix.lower()
    if suffix not in ("", ".png", *SUFFIXES):
        raise InputError(f"{out}: write to a folder, or to .png, {', '.join(SUFFIXES)}")
    if agent and suffix not in SUFFIXES:
        raise InputError(f"{out}: an agent's episode is written to {', '.join(SUFFIXES)}")
    if settings and not agent:
        raise InputError("parameters were set, but there is no agent")
    _check_width(width_px)
    for file in map(Path, as_list(paths)):
        if file.suffix.lower() == ".sqlite":
            raise InputError(f"{file}: is a recording; say which trial to show, with --trial")
    task, scenes = load_scenes(paths)
    if suffix == "":
        check_outputs((out / f"{scene.name}.png" for scene in scenes), overwrite)
        with writing_folder(out, overwrite) as draft:
            save_pictures(task.name, scenes, draft, path, width_px)
        return len(scenes), out
    with contextlib.ExitStack() as stack:
        draft = stack.enter_context(writing_file(out, protecting(overwrite, *as_list(paths))))
        if suffix == ".png":
            save_sheet(task.name, scenes, draft, path, width_px)
        else:
            player = make_agent(agent, task.name, settings) if agent else None
            if isinstance(player, Closable):
                stack.callback(player.close)
            title = agent_label(agent) if agent else ""
            save_film(film(task, scenes, player, title, check_seed(seed), width_px or 640), draft)
    return len(scenes), out


def show_trial(
    recording: PathLike,
    trial: int,
    out: PathLike | None = None,
    *,
    width_px: int | None = None,
    model: str | None = None,
    overwrite: Permission = False,
) -> Path:
    """Make a film of a recorded trial.

    The film shows the scene, the gaze, the models' paths and beliefs, and whatever a hook masked or
    drew.

    Parameters
    ----------
    recording
        The path of the recording.
    trial
        The trial's number, as in the exported column `trial`.
    out
        The file to write. A .gif, .mp4 or .webm gives a film, and a .png gives only its last frame.
        The default is a new GIF in the current folder.
    width_px
        The width of the film, in pixels.
    model
        The name of the only model to draw. By default all models are drawn.
    overwrite
        Whether an existing file may be replaced.

    Returns
    -------
    Path
        The file that was written.

    Examples
    --------
    >>> cl.show_trial(stored_recording, 1, "trial.png", width_px=300).name
    'trial.png'
    """
    from caromlab.services.pictures.recorded import read_trial

    file = Path(out or unused_path(f"trial-{trial}", ".gif"))
    if file.suffix.lower() not in (".png", *SUFFIXES):
        raise InputError(f"{file}: a trial is written to .png, {', '.join(SUFFIXES)}")
    _check_width(width_px)
    with writing_file(file, overwrite) as draft:
        recorded = read_trial(Path(recording), trial, model)
        if file.suffix.lower() == ".png":
            save_png(recorded.summary(width_px or 900), draft)
        else:
            save_film(recorded.frames(width_px or 640), draft)
    return file


def _check_width(width_px: int | None) -> None:
    if width_px is not None and width_px not in _WIDTHS_PX:
        raise InputError(f"the width is from {_WIDTHS_PX[0]} to {_WIDTHS_PX[-1]}, not {width_px}")
