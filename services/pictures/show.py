"""Draw scene files into whatever the output's name asks for."""

import contextlib
import itertools
from collections.abc import Mapping
from pathlib import Path

from caromlab.envs.draws import check_seed
from caromlab.envs.errors import InputError
from caromlab.envs.scene_files import Paths, load_scenes
from caromlab.services.agent_names import agent_label, resolve_agent
from caromlab.services.pictures.film import film
from caromlab.services.pictures.stills import save_pictures, save_sheet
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
) -> tuple[int, Path]:
    """Write a .png sheet, a folder of PNG files, or a film. Give the number of scenes, and where.

    Without `out`, it writes a new file in the current folder: a GIF if there is an agent.
    """
    out = out or _unused_name(".gif" if agent else ".png")
    suffix = "" if out.is_dir() else out.suffix.lower()
    if suffix not in ("", ".png", *SUFFIXES):
        raise InputError(f"{out}: write to a folder, or to .png, {', '.join(SUFFIXES)}")
    if agent and suffix not in SUFFIXES:
        raise InputError(f"{out}: an agent's episode is written to {', '.join(SUFFIXES)}")
    if settings and not agent:
        raise InputError("parameters were set, but there is no agent")
    if width_px is not None and width_px not in _WIDTHS_PX:
        raise InputError(f"the width is from {_WIDTHS_PX[0]} to {_WIDTHS_PX[-1]}, not {width_px}")
    task, scenes = load_scenes(paths)
    if suffix == "":
        save_pictures(task.name, scenes, out, path, width_px)
    elif suffix == ".png":
        save_sheet(task.name, scenes, out, path, width_px)
    else:
        with contextlib.ExitStack() as stack:
            player = resolve_agent(agent, task.name, settings) if agent else None
            stack.callback(getattr(player, "close", lambda: None))
            title = agent_label(agent) if agent else ""
            save_film(film(task, scenes, player, title, check_seed(seed), width_px or 640), out)
    return len(scenes), out


def _unused_name(suffix: str) -> Path:
    stems = itertools.chain(["scenes"], (f"scenes-{number}" for number in itertools.count(2)))
    return next(file for stem in stems if not (file := Path(stem + suffix)).exists())
