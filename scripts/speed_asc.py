"""Time the ASC reader against mne and pymovements, which are not dependencies.

    python scripts/speed_asc.py [--others PYTHON]

PYTHON is an interpreter that has mne, pandas and pymovements; by default, this one. The files are
those of $CAROMLAB_DATA/gaze, and a long one made by repeating the blocks of one of them. Times are
the best of three in CPU seconds, without imports, which would favour us more.
"""

import argparse
import contextlib
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

LONG_FROM, LONG_TIMES = "eyelinker_mono1000.asc", 60


def best_s(read: Callable[[Any], object], path: Path | str) -> float | None:
    """None if the reader fails on the file."""
    times = []
    while len(times) < 3 and sum(times) < 2:
        start = time.process_time()
        try:
            read(path)
        except Exception:
            return None
        times.append(time.process_time() - start)
    return min(times)


def time_the_others(paths: list[str]) -> None:
    warnings.simplefilter("ignore")
    import mne
    import pymovements

    readers = {
        "mne": lambda path: mne.io.read_raw_eyelink(path, verbose="error"),
        "pymovements": lambda path: pymovements.gaze.from_asc(path, events=True),
    }
    with contextlib.redirect_stdout(io.StringIO()):
        times = [{name: best_s(read, path) for name, read in readers.items()} for path in paths]
    print(json.dumps(times))


def write_long_file(source: Path, path: Path, times: int = LONG_TIMES) -> Path:
    """Its blocks over and over, each round 10 s later than the last."""
    head, mark, blocks = source.read_text().partition("MSG\t7709624 TRIALID 0")
    rounds = [
        re.sub(r"\b77\d{5}\b", lambda stamp, n=n: str(int(stamp[0]) + 10_000 * n), mark + blocks)
        for n in range(times)
    ]
    path.write_text(head + "".join(rounds))
    return path


def main(others: str) -> None:
    from caromlab.streaming.gaze.files import read_gaze

    folder = Path(os.environ["CAROMLAB_DATA"], "gaze")
    with tempfile.TemporaryDirectory() as scratch:
        long = write_long_file(folder / LONG_FROM, Path(scratch, "long.asc"))
        paths = [*sorted(folder.glob("*.asc")), long]
        command = [others, __file__, "--child", *map(str, paths)]
        theirs = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        print(f"{'file':34}{'samples':>8}{'ours ms':>9}{'mne':>9}{'pymov.':>9}{'vs faster':>11}")
        for path, times in zip(paths, theirs, strict=True):
            ours_s, samples = best_s(read_gaze, path), len(read_gaze(path).samples)
            cells = "".join(f"{s * 1000:9.1f}" if s else f"{'fails':>9}" for s in times.values())
            ratio = min(filter(None, times.values()), default=float("nan")) / ours_s
            print(f"{path.stem:34}{samples:8}{ours_s * 1000:9.2f}{cells}{ratio:10.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--others", default=sys.executable)
    parser.add_argument("--child", nargs="+", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    time_the_others(arguments.child) if arguments.child else main(arguments.others)
