"""`caromlab preview`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from caromlab.envs.errors import InputError, count_of
from caromlab.services.cli.output import Json, OverwriteFlag, print_json
from caromlab.services.cli.session_options import StudyName

Ids = Annotated[Sequence[str], Parameter(negative="", consume_multiple=True)]


def preview(
    rig: Path,
    *,
    study: StudyName = None,
    people: int | None = None,
    participant: Ids = (),
    out: Path | None = None,
    overwrite: OverwriteFlag = False,
    json: Json = False,
) -> None:
    """Check a study, and show what each participant would get. No session is run.

    It prints each person's keys, block order and session length, and how well these are balanced.
    It also writes an HTML page with a picture of every screen.

    Parameters
    ----------
    rig
        The rig file.
    people
        How many people to show, with the ids 001, 002 and so on. The default is enough people to
        balance the study.
    participant
        The ids of the people to show, in place of --people.
    out
        The HTML page to write. The default is a new file in this folder, or no page with --json.
    """
    from caromlab.envs.files.outputs import unused_path
    from caromlab.services.cli.tables import print_tables
    from caromlab.services.live.preview.study import preview_study
    from caromlab.services.pages.json_tables import json_tables

    if participant and people is not None:
        raise InputError("give --people or --participant, and not both")
    if not (out or json):
        out = Path("preview.html") if overwrite else unused_path("preview", ".html")
    result = preview_study(rig, study, participant or people, out, overwrite)
    if json:
        page = {"page": out and str(out), "tables": json_tables(result.page_blocks())}
        print_json(result.summary() | page)
        return
    print_tables(result.tables)
    print(result.when_balanced)
    print(f"Wrote {out}, with {count_of(len(result.screens), 'screen')}.")
