"""Time the commands that work on scenes: on two, on the usual number, and on ten times that.

    python scripts/speed_commands.py [--cold]

The baseline is a Python that only imports numba. `--cold` also runs each command on the small input
with nothing compiled. Live sessions, fits and reports of the papers have scripts of their own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

SCENES = {"plinko": 150, "bumper": 100}
AGENTS = {
    "plinko": ("uniform", "sequential", "plinko-best"),
    "bumper": ("online", "particle", "bumper-best"),
}


def seconds(*arguments: str, folder: str, cold: bool = False) -> float:
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if cold else {})
        start = time.perf_counter()
        command = [sys.executable, *arguments]
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
        return time.perf_counter() - start


def commands(task: str) -> list[str]:
    return [
        f"generate {task} --n {{n}} --seed 77 --out {{scenes}}",
        "simulate {scenes} --out {scenes}.csv",
        "show {scenes} --out {scenes}-pictures",
        *(f"predict {agent} {{scenes}} --out {{scenes}}-{agent}.csv" for agent in AGENTS[task]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cold", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        baseline_s = min(seconds("-c", "import numba", folder=folder) for _ in range(3))
        help_s = min(seconds("-m", "caromlab.services", "--help", folder=folder) for _ in range(3))
        print(f"import numba {baseline_s:.2f} s; --help {help_s:.2f} s")
        for task, usual in SCENES.items():
            sizes = {"warm-up": 2, "small": 2, "usual": usual, "tenfold": 10 * usual}
            for command in commands(task):
                took = {}
                for size, n in (sizes | ({"cold": 2} if options.cold else {})).items():
                    words = command.format(n=n, scenes=f"{task}-{size}").split()
                    run = ("-m", "caromlab.services", *words)
                    took[size] = seconds(*run, folder=folder, cold=size == "cold")
                del took["warm-up"]
                name = " ".join(word for word in command.split()[:2] if word[0] != "{")
                cells = "  ".join(f"{size} {value:5.2f} s" for size, value in took.items())
                ratio = took["usual"] / baseline_s
                print(f"{task} {name:<20} {cells}  (usual: {ratio:.1f}x the baseline)", flush=True)


if __name__ == "__main__":
    main()
