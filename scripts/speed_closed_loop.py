"""How fresh gaze is when a frame is drawn, and how many frames `gaze-window` misses.

A simulated participant does bumper trials at 1920 x 1080 and 120 Hz, with 1000 Hz synthetic gaze,
two models, the monitor and the recorder. A block without a hook is the baseline. The window is a
real one on an X server of its own (Xvfb), where a timer paces the frames; `--driver dummy` paints
into memory, and `--driver screen` uses this computer's screen. All figures come from the recording.
"""

import argparse
import contextlib
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from support import virtual_screen

from caromlab.envs.bumper.task import TASK
from caromlab.envs.scene_files import save_scenes
from caromlab.services.hooks.overlay import Overlay
from caromlab.services.live.screen.display import Frame, place
from caromlab.services.live.session import run_participant
from caromlab.services.rig.file import make_rig
from caromlab.streaming.messages.hook import HookStep
from caromlab.streaming.messages.task import Flip, Scene
from caromlab.streaming.recording import Recording

REFRESH_HZ = 120
STUDY = """
version = 1
task = "bumper"
block_order = "fixed"

[[blocks]]
name = "plain"
scenes = ["plain"]
feedback = false

[[blocks]]
name = "window"
scenes = ["window"]
feedback = false
hook = "gaze-window"
set = { radius_deg = 4 }
"""


def window_settings() -> dict[str, object]:
    """The dummy driver's desktop is small, and filling it would scale every frame."""
    return {"refresh_hz": REFRESH_HZ, "fullscreen": os.environ.get("SDL_VIDEODRIVER") != "dummy"}


def write_tables(folder: Path, seconds: float) -> None:
    tables = TASK.generate(100, seed=77)
    ends_s = np.cumsum([TASK.episode(table).time_s[-1] for table in tables])
    save_scenes(TASK, tables[: np.searchsorted(ends_s, seconds) + 1], folder)


def run_study(folder: Path, seconds: float, models: list[str]) -> Path:
    write_tables(folder / "plain", seconds / 4)
    write_tables(folder / "window", seconds)
    (folder / "study.toml").write_text(STUDY)
    rig = make_rig(
        "bumper",
        window=window_settings(),
        protocol={"instructions": [], "examples": 0},
        tracker={"kind": "synthetic", "rate_hz": 1000},
        models=[{"agent": name} for name in models],
        output={"folder": str(folder)},
    )
    return Path(
        run_participant(rig, "bench", study=folder / "study.toml", simulated=True).recording
    )


def report(path: Path) -> None:
    with Recording(path) as recording:
        blocks = {scene.trial: scene.block for scene in recording.read(Scene)}
        flips, steps = recording.read(Flip), recording.read(HookStep)
    for block, late in ("plain", 0), ("window", sum(step.repeated for step in steps)):
        dropped = [flip.dropped for flip in flips if blocks.get(flip.trial) == block]
        due, missed = len(dropped) + sum(dropped), sum(dropped) + late
        print(
            f"{block}: {missed} of {due} deadlines missed = {missed / due:.2%}"
            f" ({sum(dropped)} frames dropped, {late} without the hook's answer)"
        )
    ages_ms = 1000 * np.array([step.gaze_age_s for step in steps])
    median, p99 = np.nanpercentile(ages_ms, [50, 99])
    print(
        f"gaze age as painting begins: median {median:.2f} ms, p99 {p99:.2f} ms"
        f" = {p99 * REFRESH_HZ / 1000:.2f} frames"
    )


def paint_costs_ms() -> list[float]:
    """The CPU time to paint and flip one frame: all of the plain scene, and only what changes."""
    from caromlab.services.live.screen.window import Window

    rig = make_rig("bumper", window=window_settings())
    backdrop, costs_ms = place(TASK.draw(TASK.generate(1)[0]), rig), []
    with contextlib.closing(Window(rig, has_sound=False)) as window:
        window.flip(Frame(backdrop=backdrop, ball=(0, 0)))
        for in_trial in False, True:
            start_s = time.process_time()
            for x in range(300, 500):
                overlay = Overlay([(x, 300, 100)] if in_trial else None)
                frame = Frame(backdrop=backdrop, ball=(x, 300), overlay=overlay)
                window.flip(frame._replace(photodiode=in_trial))
            costs_ms.append(1000 * (time.process_time() - start_s) / 200)
    return costs_ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--driver", choices=["xvfb", "dummy", "screen"], default="xvfb")
    parser.add_argument("--seconds", type=float, default=22, help="of trials with the hook")
    parser.add_argument("--models", nargs="*", default=["online", "particle"])
    arguments = parser.parse_args()
    if arguments.driver == "dummy":
        os.environ["SDL_VIDEODRIVER"] = "dummy"
    screen = virtual_screen() if arguments.driver == "xvfb" else contextlib.nullcontext()
    with tempfile.TemporaryDirectory() as folder, screen:
        print(f"driver {arguments.driver}, models {', '.join(arguments.models)}")
        report(run_study(Path(folder), arguments.seconds, arguments.models))
        whole_ms, window_ms = paint_costs_ms()
    print(
        f"CPU time to paint and flip: {window_ms:.2f} ms with the window"
        f" = {window_ms / whole_ms:.2f} x the whole plain scene"
    )


if __name__ == "__main__":
    main()
