"""Film the monitor during a real demo on generated scenes, for the README and the manual.

    python scripts/film_monitor.py docs/images/monitor.gif --task bumper --seed 3
    python scripts/film_monitor.py docs/images/monitor.png --trial 12 --seconds 1.1

A PNG file gets only the last frame. Options that the script does not know go to `caromlab demo`.
It needs the `test` extra and Chromium.
"""

import argparse
import base64
import io
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright
from support import running_demo

HAS_BEGUN = """trial => parseInt(document.querySelector("#trial").textContent) >= trial
    && parseFloat(document.querySelector("#clock").textContent) < 0.3"""
PATIENCE_MS = 180_000
FRAME_MS = 80


def film(url: str, trial: int, seconds: float) -> list[Image.Image]:
    """What the browser shows from the start of a trial, at even steps of time."""
    shots: list[dict[str, Any]] = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720}, bypass_csp=True)
        page.goto(url)
        camera = page.context.new_cdp_session(page)

        def keep(shot: dict[str, Any]) -> None:
            shots.append(shot)
            camera.send("Page.screencastFrameAck", {"sessionId": shot["sessionId"]})

        camera.on("Page.screencastFrame", keep)
        page.wait_for_function(HAS_BEGUN, arg=trial, timeout=PATIENCE_MS)
        camera.send("Page.startScreencast", {"format": "png"})
        page.wait_for_timeout(1000 * seconds)
        camera.send("Page.stopScreencast")
    taken_s = np.array([shot["metadata"]["timestamp"] for shot in shots])
    wanted = np.searchsorted(taken_s, np.arange(taken_s[0], taken_s[-1], FRAME_MS / 1000))
    files = (io.BytesIO(base64.b64decode(shots[index]["data"])) for index in wanted)
    return [Image.open(file).convert("RGB") for file in files]


def save_gif(frames: list[Image.Image], out: Path) -> None:
    """All frames share one palette, so that the file holds only what changes between them."""
    sample = Image.fromarray(np.concatenate([np.asarray(frame) for frame in frames[::10]]))
    palette = sample.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(out, save_all=True, append_images=rest, duration=FRAME_MS, loop=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("out", type=Path, help="a GIF or PNG file")
    parser.add_argument("--trial", type=int, default=5, help="the trial at which the film starts")
    parser.add_argument("--seconds", type=float, default=10, help="the length of the film")
    options, demo_options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        demo_options += ["--trials", str(options.trial + 8), "--out", f"{folder}/demo.sqlite"]
        with running_demo(*demo_options) as url:
            frames = film(url, options.trial, options.seconds)
    if options.out.suffix == ".gif":
        save_gif(frames, options.out)
    else:
        frames[-1].save(options.out)
    print(f"Wrote {options.out}")


if __name__ == "__main__":
    main()
