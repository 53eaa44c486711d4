"""Run a problem's jobs in batches, skipping those that the journal already holds."""

from collections.abc import Iterator
from contextlib import contextmanager

from caromlab.agents.fitting.journal import Result, digest
from caromlab.agents.fitting.problem import Problem
from caromlab.agents.fitting.workers import Compute, Job, Run, open_workers


class Jobs:
    """A problem with the workers that hold it."""

    def __init__(self, problem: Problem, compute: Compute, run: Run) -> None:
        self.problem = problem
        self._compute = compute
        self._run = run
        self._identity = problem.identity()

    def run(self, stage: str, jobs: list[Job]) -> list[Result]:
        """Each job's result, in order."""
        journal, stage = self._compute.journal, f"{self.problem.recipe.name}: {stage}"
        keys = [digest(self._identity, job[0].__name__, job[1:]) for job in jobs]
        distinct = dict(zip(keys, jobs, strict=True))
        done = {key: result for key in distinct if (result := journal.load(key)) is not None}
        missing = [key for key in distinct if key not in done]
        self._compute.progress(stage, len(done), len(distinct))
        for index, result in self._run([distinct[key] for key in missing]):
            journal.save(missing[index], result)
            done[missing[index]] = result
            self._compute.progress(stage, len(done), len(distinct))
        return [done[key] for key in keys]


@contextmanager
def open_jobs(problem: Problem, compute: Compute) -> Iterator[Jobs]:
    """An agent with a plan shares its simulations among threads. Any other gets processes."""
    problem.threads = compute.cores if problem.staged else 1
    with open_workers(problem, compute, threads=problem.staged) as run:
        yield Jobs(problem, compute, run)
