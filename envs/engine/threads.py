"""Spread a large batch over the cores. Kernels release the GIL, so threads are enough."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


def usable_cores() -> int:
    """The cores that this process may run on, which under Slurm are fewer than the machine's."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_parts(job: Callable[[slice], object], n: int, part: int, threads: int | None = None) -> None:
    """Call `job` on each part of `range(n)`, on all cores unless `threads` says otherwise."""
    parts = [slice(first, min(first + part, n)) for first in range(0, n, part)]
    if len(parts) == 1:
        job(parts[0])
        return
    with ThreadPoolExecutor(threads or usable_cores()) as pool:
        list(pool.map(job, parts))
