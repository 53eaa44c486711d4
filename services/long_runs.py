"""Run a fit, a comparison or a benchmark that resumes after a stop, and save its result.

These are the functions behind `caromlab fit`, `compare` and `bench`. Each checks its output files
first, so that no work is done for a result that cannot be saved.
"""

import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from caromlab.agents.bench.benchmark import Benchmark
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.levels import split_data
from caromlab.agents.fitting import recovery
from caromlab.agents.fitting.journal import Journal, resumable, resume_folder
from caromlab.agents.fitting.per_level import check_level_paths, unused_level_path
from caromlab.agents.loading.names import agent_files, agent_label
from caromlab.envs.errors import InputError, count_of
from caromlab.envs.files.outputs import Permission, check_outputs, protecting
from caromlab.envs.progress import Progress
from caromlab.services import benchmarking, modelling
from caromlab.services.leaderboard import benchmark_files, save_benchmark
from caromlab.services.leaderboard.merging import results_file
from caromlab.services.pages.json_tables import json_tables
from caromlab.services.reports import comparison
from caromlab.services.reports.comparison_tables import describe_comparisons
from caromlab.services.reports.fit_tables import Described, describe_fit, describe_levels
from caromlab.services.reports.recovery_tables import describe_model_recovery, describe_recovery

_BENCH_IDENTITY = ("short", "limit", "settings", "runs", "seed")


@dataclass(frozen=True)
class Runner:
    """Where the work runs, and how it reports to the user. None of this affects the result."""

    jobs: int | None = None
    scheduler: str | None = None
    show_progress: Callable[[], AbstractContextManager[Progress | None]] = nullcontext
    announce: Callable[[str], None] = print

    @contextmanager
    def working(self, journal: Path) -> Iterator[dict[str, Any]]:
        """Show progress, and give the keywords that `fit`, `compare` and `bench` share."""
        with self.show_progress() as progress:
            workers = {"jobs": self.jobs, "scheduler": self.scheduler}
            yield workers | {"journal": journal, "progress": progress}

    @contextmanager
    def resuming(self, folder: Path, *identity: Any) -> Iterator[dict[str, Any]]:
        """Like `working`, with a journal in `folder` that is removed if the block succeeds.

        A later run with the same `identity` continues from that journal.
        """
        with resumable(folder, *identity) as journal, self.working(journal) as work:
            if kept := len(Journal(journal)):
                self.announce(f"resuming after {count_of(kept, 'finished job')}")
            yield work


def run_fit(
    agent: str,
    data: Dataset,
    sources: Sequence[str],
    runner: Runner,
    *,
    out: Path | None = None,
    overwrite: Permission = False,
    by: Sequence[str] = (),
    person: str | None = None,
    recover: int | None = None,
    **choices: Any,
) -> Described:
    """Fit an agent and save a fit file for each level, or check parameter recovery.

    `sources` are the names from which `data` was loaded, and `choices` are keywords of `fit`. If
    `data` holds only one `person`, their id goes into the default name of the file.
    """
    parts = split_data(data, by)
    out = out or unused_level_path(_fit_stem(agent, person), by, parts)
    permission = protecting(overwrite, *agent_files(agent))
    paths = check_level_paths(out, by, parts, permission)
    with runner.resuming(out.parent, agent, sources, person, recover, choices, by) as work:
        if recover is None:
            found = modelling.fit(agent, data, by=by, **choices, **work)
            found.save(out, permission)
            described = [*map(describe_fit, found.values(), paths)]
        else:
            choices["compute"] = modelling.compute(**work)
            samples = (recovery.recover(agent, it, recover, **choices) for it in parts.values())
            described = [*map(describe_recovery, samples)]
    return describe_levels(by, dict(zip(parts, described, strict=True)))


def run_comparison(
    agents: Sequence[str],
    data: Dataset,
    sources: Sequence[str],
    runner: Runner,
    *,
    out: Path | None = None,
    overwrite: Permission = False,
    by: Sequence[str] = (),
    ablate: bool = False,
    refit_ablations: bool = False,
    recover: int | None = None,
    **choices: Any,
) -> tuple[Described, list[Path]]:
    """Compare agents, or check model recovery. Return the result and the files that were written.

    `sources` are the names from which `data` was loaded, and `choices` are keywords of `compare`.
    """
    if recover is not None and (out or ablate or refit_ablations):
        raise InputError("--recover takes neither --out nor --ablate; --json prints its result")
    permission = protecting(overwrite, *agent_files(*agents))
    check_outputs(comparison.comparison_files(out) if out else (), permission)
    identity = sources, agents, choices, by, ablate, refit_ablations, recover
    with runner.resuming(Path(), *identity) as work:
        if recover is not None:
            choices["compute"] = modelling.compute(**work)
            return _recover_models(agents, data, recover, by, choices), []
        choices |= {"ablate": ablate, "refit_ablations": refit_ablations}
        found = modelling.compare(agents, data, by=by, **choices, **work)
        written = comparison.save_comparison(found, out, permission) if out else []
    document, tables = describe_comparisons(found)
    return (document | {"tables": json_tables(comparison.page_blocks(found))}, tables), written


def run_bench(
    agents: Sequence[str],
    suites: Sequence[str],
    runner: Runner,
    show: Callable[[Benchmark], None],
    *,
    out: Path | None = None,
    overwrite: Permission = False,
    predictions: Sequence[Path] = (),
    merge: Sequence[Path] = (),
    **choices: Any,
) -> Benchmark:
    """Run the benchmark and save it in the folder `out`. `choices` are keywords of `bench`.

    `show` gets the result before it is saved, so that a full disk does not hide it. If an agent
    failed, the answers so far are kept, and the same call resumes.
    """
    merged = map(results_file, merge)
    permission = protecting(overwrite, *agent_files(*agents), *predictions, *merged)
    if out:
        check_outputs(benchmark_files(out), permission)
        out.mkdir(parents=True, exist_ok=True)
    identity = agents, suites, *map(choices.get, _BENCH_IDENTITY)
    journal = resume_folder(out or Path(), "bench", *identity)
    choices |= {"predictions": predictions, "merge": merge, "announce": runner.announce}
    with runner.working(journal) as work:
        result = benchmarking.bench(agents, suites, **choices, **work)
    show(result)
    stopped = bool(result.failures and len(Journal(journal)))
    if out and (result.standings or not stopped):
        runner.announce("wrote " + " and ".join(map(str, save_benchmark(result, out, permission))))
    if stopped:
        again = ", with --overwrite," if out and result.standings else ""
        runner.announce(f"answers are kept in {journal}; the same command{again} resumes")
    else:
        shutil.rmtree(journal, ignore_errors=True)
    return result


def _fit_stem(agent: str, person: str | None) -> str:
    words = [agent_label(agent), *([] if person is None else [person]), "fit"]
    return re.sub(r"\W+", "-", "-".join(words)).strip("-")


def _recover_models(
    agents: Sequence[str],
    data: Dataset,
    samples: int,
    by: Sequence[str],
    choices: Mapping[str, Any],
) -> Described:
    levels = {
        level: describe_model_recovery(recovery.recover_models(agents, part, samples, **choices))
        for level, part in split_data(data, by).items()
    }
    return describe_levels(by, levels)
