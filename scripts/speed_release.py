"""Time the longest waits against another installation of caromlab, and print a Markdown table.

    python scripts/speed_release.py OTHER/bin/python [--rounds 3] [--only compare]

The two installations take turns, and the table gives the median of each. An untimed first run
compiles the kernels, except for `demo`, which always starts with none compiled. Its window opens on
Xvfb, and no browser is started. The public studies must be at hand.
"""

import argparse
import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from speed_live import first_prediction_s
from support import virtual_screen

COMMANDS = (
    "compare bumper2016 bumper-best",
    "compare plinko2022 plinko-best",
    "predict online {tables} --out beliefs.csv",
    "predict bumper-best {tables} --out beliefs.csv",
)


def command_s(words: list[str], python: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        command = [python, "-m", "caromlab.services", *words]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - start


def waits(tables: Path) -> dict[str, Callable[[str], float]]:
    """For each wait, a function that times it in the installation of a given Python."""
    timers: dict[str, Callable[[str], float]] = {}
    for command in COMMANDS:
        words = [word.format(tables=tables) for word in command.split()]
        timers[command.partition(" {")[0]] = partial(command_s, words)
    for task, options in itertools.product(("plinko", "bumper"), ([], ["--headless"])):
        name = " ".join(["demo --task", task, *options])
        timers[name] = partial(first_prediction_s, task, options, True)
    return timers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", help="the Python of the other installation")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="time only the commands that contain this text")
    options = parser.parse_args()
    pythons = options.other, sys.executable
    print("| Command | Other (s) | This (s) | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, virtual_screen():
        tables = Path(folder, "tables")
        generate = ["generate", "bumper", "--n", "1000", "--seed", "77", "--out", str(tables)]
        command_s(generate, options.other)
        for name, timer in waits(tables).items():
            if options.only in name:
                rounds = [[timer(python) for python in pythons] for _ in range(1 + options.rounds)]
                other_s, this_s = map(statistics.median, zip(*rounds[1:], strict=True))
                cells = f"`{name}` | {other_s:.1f} | {this_s:.1f} | {other_s / this_s:.1f}x"
                print(f"| {cells} |", flush=True)


if __name__ == "__main__":
    main()
