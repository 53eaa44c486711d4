"""The benchmark, and its results as tables, JSON and a page."""

import os
from pathlib import Path

import msgspec

from caromlab.agents.bench.benchmark import Benchmark
from caromlab.agents.bench.run import benchmark
from caromlab.envs.files.outputs import Permission, writing_folder
from caromlab.services.leaderboard.document import to_document
from caromlab.services.leaderboard.page import write_leaderboard

__all__ = ["benchmark", "benchmark_files", "save_benchmark"]


def save_benchmark(
    result: Benchmark, folder: str | os.PathLike[str], overwrite: Permission = False
) -> list[Path]:
    """Write `leaderboard.html` and `results.json` into a folder."""
    with writing_folder(folder, overwrite) as draft:
        page, document = benchmark_files(draft)
        document.write_bytes(msgspec.json.encode(to_document(result)))
        write_leaderboard(result, page)
    return benchmark_files(folder)


def benchmark_files(folder: str | os.PathLike[str]) -> list[Path]:
    """Return the paths of the page and the JSON file that `save_benchmark` writes."""
    return [Path(folder, "leaderboard.html"), Path(folder, "results.json")]
