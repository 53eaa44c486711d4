"""`caromlab report`: the quality of the data, and each model compared with the person."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from caromlab.envs.checks import as_list
from caromlab.envs.errors import InputError, count_of
from caromlab.envs.files.outputs import PathLike, Permission, check_outputs, writing_file
from caromlab.envs.scene_files import Paths
from caromlab.envs.task import get_task
from caromlab.services.pages.html import blocks_html, write_page
from caromlab.services.pages.page import Block, Notice, ResultTable
from caromlab.services.records.collection import recording_files, short_names
from caromlab.services.records.model_section import model_section
from caromlab.services.records.pursuit_section import pursuit_section
from caromlab.services.records.quality_section import quality_section
from caromlab.services.records.readers import read_each, settled_naming
from caromlab.services.records.results_section import results_section
from caromlab.services.records.session import SessionRecord
from caromlab.services.records.summary import Summary, summarise
from caromlab.services.records.trials import TrialRecord


class SessionReport(NamedTuple):
    blocks: list[Block]
    """All that the page shows."""
    errors: list[str]
    """A line for each file that is damaged or was left out."""

    def to_frame(self) -> pl.DataFrame:
        """The first table, which has a row for each recording."""
        table = next(block for block in self.blocks if isinstance(block, ResultTable))
        return pl.DataFrame(table.rows, list(table.columns), orient="row", infer_schema_length=None)

    def __repr__(self) -> str:
        recordings = count_of(len(self.to_frame()), "recording")
        return f"<SessionReport: {recordings}, {count_of(len(self.errors), 'error')}>"

    def _repr_html_(self) -> str:
        return blocks_html(self.blocks)


def write_report(
    paths: Paths, out: PathLike, overwrite: Permission = False, *, by: str | Sequence[str] = ()
) -> SessionReport:
    """Write a report on recordings, as one self-contained HTML page.

    The report shows the quality of the data, and how well each live model predicted the person.

    Parameters
    ----------
    paths
        A recording, a folder of recordings, or a list of these.
    out
        The page to write. Its name must end in .html.
    overwrite
        Whether the page may replace an existing file.
    by
        Names of labels or questions, or "block" or "condition". The page then gives the results
        for each combination of their values, with intervals over people.

    Returns
    -------
    SessionReport
        A notebook displays it as the page. Its `errors` has a line for each file that is damaged
        or was left out. The other files are still reported.

    Examples
    --------
    >>> cl.write_report(stored_recording, "report.html").errors
    []
    """
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: a report's name must end in .html")
    check_outputs([out], overwrite)
    sessions, left_out = _summarise_all(as_list(paths))
    if not sessions:
        raise InputError("; ".join(left_out) or "name at least one recording")
    groups: dict[str, list[Summary]] = {}
    for summary in sessions:
        for title, part in _by_group(summary):
            groups.setdefault(title, []).append(part)
    blocks: list[Block] = [Notice(f"Left out: {line}") for line in left_out]
    blocks += [*_marks(sessions), *quality_section(sessions), *pursuit_section(sessions)]
    blocks += results_section(sessions, as_list(by)) if by else []
    for title, group in groups.items():
        blocks += model_section(title, group)
    subtitle = sessions[0].name if len(sessions) == 1 else f"{len(sessions)} recordings"
    with writing_file(out, overwrite) as draft:
        write_page(draft, "Session report", blocks, subtitle)
    damaged = [f"{s.path}: is damaged; run caromlab verify" for s in sessions if s.audit.damage]
    return SessionReport(blocks, left_out + damaged)


def _summarise_all(paths: Sequence[Path]) -> tuple[list[Summary], list[str]]:
    """Each session once, and a line for each file or folder that gives none."""
    files: list[Path] = []
    left_out = []
    for path in paths:
        try:
            files += recording_files([path])
        except InputError as error:
            left_out.append(str(error))
    summaries: dict[str, Summary] = {}
    for summary in read_each(partial(summarise, naming=settled_naming(files)), files):
        if isinstance(summary, InputError):
            left_out.append(str(summary))
        elif (first := summaries.setdefault(summary.id, summary)) is not summary:
            left_out.append(f"{summary.path}: is the same session as {first.path}")
    return _named_apart(list(summaries.values())), left_out


def _named_apart(summaries: Sequence[Summary]) -> list[Summary]:
    """Files of the same name are called by their paths from the folder that holds them all."""
    namesakes: dict[str, list[Path]] = {}
    for summary in summaries:
        namesakes.setdefault(summary.name, []).append(summary.path)
    names = {
        path: short or name
        for name, paths in namesakes.items()
        for path, short in zip(paths, short_names([*map(Path.resolve, paths)]), strict=True)
    }
    return [summary._replace(name=names[summary.path]) for summary in summaries]


def _by_group(summary: Summary) -> Iterator[tuple[str, Summary]]:
    """Simulated people are never pooled with real ones, nor are conditions or hooks."""
    session = summary.session
    if session.task is None:
        return
    trials = session.counted or session.trials
    titles = {trial.number: _title(session, session.task.name, trial) for trial in trials}
    for title in sorted(set(titles.values())):
        comparisons = {
            name: [c for c in each if titles[c.trial.number] == title]
            for name, each in summary.comparisons.items()
        }
        yield title, summary._replace(comparisons=comparisons)


def _title(session: SessionRecord, task: str, trial: TrialRecord) -> str:
    usual = ("", *get_task(task).conditions[:1])
    condition = "" if trial.condition in usual else trial.condition
    title = ", ".join(filter(None, [task, condition, trial.hook and f"hook {trial.hook}"]))
    if session.replayed:
        return f"{title}, replayed participants"
    if session.simulated:
        return f"{title}, simulated participants"
    return title + ", simulated gaze" * session.gaze_simulated


def _marks(summaries: Sequence[Summary]) -> list[Block]:
    marked = {
        "A model pressed the keys": [
            s.name for s in summaries if s.session.simulated and not s.session.replayed
        ],
        "A published participant was replayed": [s.name for s in summaries if s.session.replayed],
        "The gaze is simulated or replayed": [
            s.name for s in summaries if s.session.gaze_simulated
        ],
    }
    return [
        *(Notice(f"{text} in {', '.join(names)}.") for text, names in marked.items() if names),
        *(Notice(f"{s.name}: {text}") for s in summaries for text in s.session.unreadable),
    ]
