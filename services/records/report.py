"""The report of one session or many: data quality, and model against person."""

import os
from collections.abc import Sequence
from pathlib import Path

from caromlab.envs.errors import InputError
from caromlab.services.recorded_data import recording_files
from caromlab.services.records.model_section import model_section
from caromlab.services.records.quality_section import quality_section
from caromlab.services.records.summary import Summary, summarise
from caromlab.services.reports.page import Block, Notice, write_page
from caromlab.services.reports.style import paper_style
from caromlab.services.tasks.preset import get_preset


def write_report(
    paths: Sequence[str | os.PathLike[str]], out: str | os.PathLike[str]
) -> list[Block]:
    """Write one self-contained page for recordings, or folders of them, and give its blocks."""
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: a report's name must end in .html")
    summaries: dict[str, Summary] = {}
    for summary in map(summarise, recording_files([Path(path) for path in paths])):
        if summaries.setdefault(summary.id, summary) is not summary:
            raise InputError(f"{summary.path}: is the same session as {summaries[summary.id].path}")
    if not summaries:
        raise InputError("name at least one recording")
    sessions = list(summaries.values())
    groups: dict[str, list[Summary]] = {}
    for summary in sessions:
        if summary.session.task:
            groups.setdefault(_group(summary), []).append(summary)
    with paper_style():
        blocks = [*_marks(sessions), *quality_section(sessions)]
        for title, group in groups.items():
            blocks += model_section(title, group)
    subtitle = sessions[0].path.name if len(sessions) == 1 else f"{len(sessions)} recordings"
    write_page(out, "Session report", blocks, subtitle)
    return blocks


def _group(summary: Summary) -> str:
    """What is simulated is never pooled with what is real, nor one condition with another."""
    session = summary.session
    assert session.task is not None
    usual = ("", *list(get_preset(session.task.name).conditions)[:1])
    conditions = sorted({trial.condition for trial in session.trials}.difference(usual))
    title = ", ".join([session.task.name, *conditions])
    if session.simulated:
        return f"{title}, simulated participants"
    return title + ", simulated gaze" * session.gaze_simulated


def _marks(summaries: Sequence[Summary]) -> list[Block]:
    marked = {
        "A model pressed the keys": [s.path.name for s in summaries if s.session.simulated],
        "The gaze is not a live eye's": [
            s.path.name for s in summaries if s.session.gaze_simulated
        ],
    }
    return [Notice(f"{text} in {', '.join(names)}.") for text, names in marked.items() if names]
