"""Time every command that ends by itself, and the main Python calls, and print a Markdown table.

    python scripts/speed_commands.py [WORD ...] [--size usual] [--cold] [--cpu] [--keep FOLDER]

Each case runs in a new process, on a small input, on the usual one and on ten times that.
`speed_inputs.py` gives the sizes. A case whose input is fixed runs once. The baseline is a Python
that only imports numba. The public studies and the gaze files must be in $CAROMLAB_DATA.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from speed_inputs import SIZES, write_inputs

TASKS = ("plinko", "bumper", "collision")
COMMANDS = [
    "--help",
    "words bumper",
    "rig bumper",
    "key lab.key",
    "doctor {rig} --study {at}/study.toml --headless",
    "preview {rig} --study {at}/study.toml",
    "power {at}/study.toml --effect 0.05 --people 20 --simulations 400",
    *(f"generate {task} --n {{scenes}} --out scenes" for task in TASKS),
    "generate bumper --n {scenes} --vary occluders=on,off --vary speed=1,2 --out scenes",
    *(f"simulate {{at}}/{task} --out paths.csv" for task in TASKS),
    "show {at}/bumper --out pictures",
    "show {at}/bumper --out sheet.png",
    "show {at}/few-plinko --agent sequential --out film.mp4",
    "show {at}/few-bumper --agent online --width 320 --out film.gif",
    "show {at}/session.sqlite --trial 2 --out film.mp4",
    "dataset {at}/plinko --out set",
    "dataset {at}/few-bumper --out set",
    "dataset {at}/few-collision --format png --size 224 --fps 10 --out set",
    "verify {at}/session.sqlite",
    *(f"export {{at}}/session.sqlite --format {it} --out tables" for it in ("csv", "bids")),
    "export {at}/sessions --format parquet --anonymous --out tables",
    "report {at}/session.sqlite --out report.html",
    "report {at}/sessions --out report.html",
    "gaze info {at}/gaze.asc",
    "gaze events {at}/gaze.asc --px-per-deg 35",
    "data check {at}/responses.csv --scenes {at}/plinko",
    "data check {at}/sessions",
    *(f"predict {it} {{at}}/plinko --out p.csv" for it in ("sequential", "plinko-best")),
    *(f"predict {it} {{at}}/bumper --out p.csv" for it in ("online", "bumper-best")),
    "predict counterfactual {at}/collision --out p.csv",
    "forecast personal {at}/responses.csv --scenes {at}/plinko --out p.csv",
    *(f"reproduce {it}" for it in ("plinko2022", "bumper2016", "jtap2025", "collision2017")),
    "fit sequential plinko2022",
    "fit online bumper2016 --folds 5",
    "fit online bumper2016 --noise",
    "fit counterfactual collision2017",
    "compare collision2017",
    "bench uniform sequential online counterfactual --out board",
    "bench online --suite bumper-test --short --limit {scenes}",
]
CLIP = "clip = cl.get_task('collision').generate(1)[0]"
EYE = "t = np.arange({seconds} * 1000) / 1000; x = 300 + 100 * np.sin(t)"
CALLS = {
    "load_data": "[cl.load_data(it).trials for it in ('plinko2022', 'jtap2025', 'collision2017')]",
    "load_scenes": "cl.load_scenes('{at}/bumper')",
    "load_recording, trials": "cl.load_recording('{at}/sessions').trials",
    "load_recording, gaze": "cl.load_recording('{at}/session.sqlite').gaze",
    "read_gaze": "cl.read_gaze('{at}/gaze.asc')",
    "label_gaze": f"{EYE}; cl.label_gaze(t, x / 30, x / 40)",
    "interpret_gaze": f"{CLIP}; t = np.arange(10_000) / 1000; x = 300 + 100 * np.sin(t)\n"
    "for _ in range({scenes}): cl.interpret_gaze(clip, t, x, x)",
    "gaze_map": f"{CLIP}\nfor t in np.linspace(0, 5, {{scenes}}): cl.gaze_map(clip, t)",
    "vision_frames": "for it in cl.load_scenes('{at}/few-bumper')[1]: cl.vision_frames(it)",
}
CASES = {
    **{
        " ".join(it.replace("{at}/", "").split()).replace("{rig}", "rig.toml"): [
            *("-m", "caromlab.services"),
            *shlex.split(it),
        ]
        for it in COMMANDS
    },
    **{
        f"cl.{name}": ["-c", f"import numpy as np, caromlab as cl\n{code}"]
        for name, code in CALLS.items()
    },
}


class Took(NamedTuple):
    wall_s: float
    cpu_s: float
    compiled: bool


def run(arguments: list[str], folder: Path, cold: bool = False) -> Took:
    """Run Python in this folder, which is emptied first, and keep what it prints there."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as cache, (folder / "printed.txt").open("wb") as printed:
        environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if cold else {})
        before, start_s = os.times(), time.perf_counter()
        command = [sys.executable, *arguments]
        done = subprocess.run(
            command, cwd=folder, env=environment, stdout=printed, stderr=subprocess.PIPE, text=True
        )
        wall_s, after = time.perf_counter() - start_s, os.times()
    if done.returncode:
        sys.exit(f"{shlex.join(arguments)} failed:\n{done.stderr}")
    cpu_s = after.children_user + after.children_system
    cpu_s -= before.children_user + before.children_system
    return Took(wall_s, cpu_s, "compiling" in done.stderr)


def arguments_of(case: str, size: str, folder: Path) -> list[str]:
    """The inputs of a size are written on first use."""
    at, rig = folder / size, folder / "rig" / "bumper.toml"
    if not at.exists():
        write_inputs(at, SIZES[size])
    if not rig.exists():
        run(["-m", "caromlab.services", "rig", "bumper"], rig.parent)
    return [it.format(at=at.as_posix(), rig=rig, **SIZES[size]._asdict()) for it in CASES[case]]


def measure(case: str, size: str, folder: Path) -> Took:
    arguments = arguments_of(case, "small" if size == "cold" else size, folder)
    out = folder / "out" / f"{list(CASES).index(case)}-{size}"
    took = run(arguments, out, cold=size == "cold")
    return run(arguments, out) if took.compiled and size != "cold" else took


def row(case: str, sizes: list[str], folder: Path, clock: str, baseline_s: float) -> list[str]:
    fixed = not any("{" in it for it in CASES[case])
    took = {it: measure(case, it, folder) for it in sizes if not fixed or it in ("usual", "cold")}
    cells = [f"{getattr(took[it], clock):.1f}" if it in took else "" for it in sizes]
    ratio = f"{getattr(took['usual'], clock) / baseline_s:.1f}x" if "usual" in took else ""
    return [f"`{case.replace('{scenes}', 'N')}`", *cells, ratio]


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="Time only the cases that have one of these.")
    parser.add_argument("--size", action="append", choices=SIZES, help="The default is all.")
    parser.add_argument("--cold", action="store_true", help="Also run with nothing compiled.")
    parser.add_argument("--cpu", action="store_true", help="Give CPU time, for a busy machine.")
    parser.add_argument("--keep", type=Path, help="Keep the inputs and outputs in this folder.")
    options = parser.parse_args()
    sizes = [*(options.size or SIZES), *["cold"] * options.cold]
    clock = "cpu_s" if options.cpu else "wall_s"
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).absolute()
        baseline_s = min(
            getattr(run(["-c", "import numba"], folder / "out" / "baseline"), clock)
            for _ in range(3)
        )
        print(f"The baseline, `import numba`, takes {baseline_s:.2f} s.\n")
        for name, size in SIZES.items():
            print(f"- {name.capitalize()}: {size.in_words()}.")
        print()
        print_row(["Seconds", *map(str.capitalize, sizes), "Usual / baseline"])
        print_row(["---"] * (len(sizes) + 2))
        for case in CASES:
            if any(word in case for word in options.words or [""]):
                print_row(row(case, sizes, folder, clock, baseline_s))


if __name__ == "__main__":
    main()
