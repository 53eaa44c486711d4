"""Run jobs on this machine's cores or on a Dask cluster. No result depends on where it ran."""

import multiprocessing
import os
import pickle
import queue
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from multiprocessing.connection import Connection
from typing import Any

from threadpoolctl import threadpool_limits

from caromlab.agents.fitting.journal import Journal
from caromlab.agents.loading.checked import AgentError
from caromlab.agents.loading.shipping import pack
from caromlab.envs.engine.threads import usable_cores
from caromlab.envs.errors import InputError
from caromlab.envs.progress import Progress

Job = tuple[Any, ...]
"""A module-level function and its arguments. It is called with the shared object first."""
Run = Callable[[list[Job]], Iterator[tuple[int, Any]]]
"""Runs jobs, and yields each one's index and result as it finishes."""

_CONNECT_TIMEOUT_S = 10
_MOST_PROCESSES = 60  # Windows can wait for no more.
_packed = b""


@dataclass(frozen=True)
class Compute:
    """Where long work runs, where it is kept meanwhile, and who hears of its progress."""

    jobs: int | None = None
    """How many cores of this machine to use. The default is all."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then do the work."""
    journal: Journal = field(default_factory=Journal)
    progress: Progress = lambda stage, done, total: None

    def __post_init__(self) -> None:
        if self.jobs is not None and not 1 <= self.jobs <= 1024:
            raise InputError(f"jobs is a number of cores from 1 to 1024, not {self.jobs}")

    @property
    def cores(self) -> int:
        return self.jobs or usable_cores()


@contextmanager
def open_workers(shared: Any, compute: Compute, threads: bool) -> Iterator[Run]:
    """Workers that each hold `shared`. Threads suit only work that releases the GIL."""
    if compute.scheduler:
        with _dask_workers(shared, compute.scheduler) as run:
            yield run
    elif threads or compute.cores == 1:
        pool = ThreadPoolExecutor(compute.cores)
        try:
            # After each product of matrices, BLAS's own threads would spin on the workers' cores.
            with threadpool_limits(1 if threads else None, "blas"):
                yield partial(_run, lambda job: pool.submit(_call, shared, job))
        finally:
            pool.shutdown(cancel_futures=True)
    else:
        with _processes(shared, compute.cores) as run:
            yield run


def _run(submit: Callable[[Job], "Future[Any]"], jobs: list[Job]) -> Iterator[tuple[int, Any]]:
    futures = {submit(job): index for index, job in enumerate(jobs)}
    finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    while futures:
        try:
            future = finished.get(timeout=0.2)  # A wait without end can be deaf to Ctrl-C.
        except queue.Empty:
            continue
        yield futures.pop(future), future.result()


@contextmanager
def _processes(shared: Any, count: int) -> Iterator[Run]:
    """Those of loky, which do not run the calling script again."""
    import loky

    packed, earlier = pack(shared), set(threading.enumerate())
    lifeline, ours = multiprocessing.Pipe(duplex=False)
    pool = loky.ProcessPoolExecutor(
        min(count, _MOST_PROCESSES), initializer=_hold, initargs=(packed, lifeline)
    )
    with lifeline, ours:
        try:
            yield partial(_run, partial(pool.submit, _call_with_held))
            pool.shutdown()
        except loky.BrokenProcessPool:
            raise AgentError(
                "a worker process died: memory ran out, or the code that it ran crashed"
            ) from None
        finally:
            pool.shutdown(kill_workers=True)
            # It frees the pool's semaphores. If Python exits first, loky warns of a leak.
            for thread in set(threading.enumerate()) - earlier:
                if thread.name == "QueueFeederThread":
                    thread.join(timeout=1)


@contextmanager
def _dask_workers(shared: Any, scheduler: str) -> Iterator[Run]:
    try:
        import distributed
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            '--scheduler needs Dask: run pip install ".[dask]" in your clone'
        ) from None
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{scheduler}: no Dask scheduler answers there: {error}") from None
    with client:
        # Unlike scattered data, a task is run again when the worker that held it dies.
        held = client.submit(pickle.loads, pack(shared), pure=False)

        def run_there(jobs: list[Job]) -> Iterator[tuple[int, Any]]:
            futures = [client.submit(_call, held, _Opaque(job), pure=False) for job in jobs]
            index = {future.key: i for i, future in enumerate(futures)}
            finished = distributed.as_completed(futures, loop=client.loop)
            for future in finished:
                yield index[future.key], future.result()

        try:
            yield run_there
        except distributed.KilledWorker as error:
            raise AgentError(f"{scheduler}: one job killed several workers: {error}") from None


class _Opaque:
    """Hides a job from Dask, which would take a tuple that starts with a function for a task."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def __iter__(self) -> Iterator[Any]:
        return iter(self.job)


def _call(shared: Any, job: Job) -> Any:
    function, *arguments = job
    return function(shared, *arguments)


def _hold(packed: bytes, lifeline: Connection) -> None:
    """Start a worker. It ends when its parent ends, even by `kill -9`, as that closes the pipe."""
    global _packed
    _packed = packed
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback.

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@cache
def _held() -> Any:
    """Unpacked by the first job, which can report why it failed."""
    return pickle.loads(_packed)


def _call_with_held(job: Job) -> Any:
    return _call(_held(), job)
