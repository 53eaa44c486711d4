"""Time `caromlab reproduce` on each study, as a whole command, with the kernels compiled.

The baseline is a Python that only imports the libraries which the command needs.
"""

import subprocess
import sys
import tempfile
import time

from caromlab.services.cli.tables import print_table
from caromlab.services.pages.page import ResultTable

LIMITS_S = {"plinko2022": 15.0, "bumper2016": 20.0, "jtap2025": None}
IMPORTS = "import matplotlib.figure, numba, polars, scipy.special, jinja2, gymnasium"


def wall_time_s(*arguments: str) -> float:
    """The faster of two runs, so that the first can compile."""
    times_s = []
    for _ in range(2):
        start = time.perf_counter()
        done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
        times_s.append(time.perf_counter() - start)
        if done.returncode:
            sys.exit(done.stderr)
    return min(times_s)


def main() -> None:
    baseline_s = wall_time_s("-c", IMPORTS)
    rows = [("imports alone", baseline_s, 1.0, None)]
    with tempfile.TemporaryDirectory() as folder:
        for study, limit_s in LIMITS_S.items():
            took_s = wall_time_s("-m", "caromlab.services", "reproduce", study, "--out", folder)
            rows.append((f"reproduce {study}", took_s, took_s / baseline_s, limit_s))
    print_table(ResultTable(("Work", "Seconds", "Times the imports", "Limit (s)"), rows))


if __name__ == "__main__":
    main()
