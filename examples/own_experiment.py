"""Bumper-table trials from your own script, with caromlab's models beside it.

Copy caromlab's streaming/client.py next to this file: it needs only pyzmq and msgpack. Write the
stimuli with `caromlab dataset bumper --n 3 --fps 60 --out clips`, start
`caromlab serve --task bumper`, then run: python own_experiment.py [HOST:PORT] [FOLDER]
"""

import csv
import json
import sys
import time
from pathlib import Path

from client import Client

Row = dict[str, str]


def show(video: Path, frame: int) -> None:
    """Stands for your drawing, such as PsychoPy's movie.draw() and win.flip()."""
    time.sleep(1 / 60)


def red_key_is_down(time_s: float) -> bool:
    """Stands for your keyboard."""
    return time_s > 0.5


def read_rows(file: Path) -> list[Row]:
    with file.open(newline="", encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def run_trial(client: Client, trial: int, folder: Path, stimulus: Row, path: list[Row]) -> None:
    name, video = stimulus["stimulus"], folder / stimulus["file"]
    scene = json.loads((folder / "labels" / "scenes" / f"{name}.json").read_bytes())
    fps = json.loads((folder / "manifest.json").read_bytes())["fps"]
    client.publish("scene", trial=trial, name=name, scene=scene)
    show(video, 0)
    onset_t, held = client.now(), False
    client.publish("trial", trial=trial, event="onset", t=onset_t)
    while (time_s := client.now() - onset_t) < float(path[-1]["time_s"]):
        row = path[frame := int(time_s * fps)]
        show(video, frame)
        seen = ("time_s", "x", "y", "vx", "vy") if row["visible"] == "true" else ("time_s",)
        client.publish("ball", trial=trial, **{key: float(row[key]) for key in seen})
        if red_key_is_down(time_s) != held:
            held = not held
            client.publish("key_edge", action="red", down=held)
        for _, prediction in client.receive():
            print(
                f"{time_s:.2f} s  {prediction['model']:<12} red {prediction['belief']['red']:.2f}"
            )
    client.publish("trial", trial=trial, event="end")
    if held:
        client.publish("key_edge", action="red", down=False)
    client.flush()  # The trial is now on disk.


if __name__ == "__main__":
    address = sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:5770"
    folder = Path(sys.argv[2] if len(sys.argv) > 2 else "clips")
    if not (folder / "stimuli.csv").exists():
        sys.exit(f"no stimuli: run `caromlab dataset bumper --n 3 --fps 60 --out {folder}` first")
    paths: dict[str, list[Row]] = {}
    for row in read_rows(folder / "labels" / "paths.csv"):
        paths.setdefault(row["stimulus"], []).append(row)
    with Client(address, "my-experiment", topics=["prediction"]) as client:
        for trial, stimulus in enumerate(read_rows(folder / "stimuli.csv"), 1):
            run_trial(client, trial, folder, stimulus, paths[stimulus["stimulus"]])
