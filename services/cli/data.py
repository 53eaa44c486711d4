"""`caromlab data`: download or check human data."""

from functools import partial
from typing import Annotated

from cyclopts import App, Parameter

from caromlab.services.cli.data_options import Conditions, Exclude, GazeFile, Scenes
from caromlab.services.cli.long_work import show_progress
from caromlab.services.cli.output import Json, print_fields, print_json

data = App(
    name="data",
    help="Download or check human data.",
    default_parameter=Parameter(show_default=False),
)


@data.command
def get(study: str, /, *, mirror: str | None = None, json: Json = False) -> None:
    """Download a public study.

    The files go to the folder that CAROMLAB_DATA names, or else to your user cache.

    Parameters
    ----------
    study
        The name of the study, as `caromlab data list` shows it.
    mirror
        The URL of a server to use in place of raw.githubusercontent.com. It must have the same
        layout.
    """
    from caromlab.agents.data.download import GITHUB, download_study
    from caromlab.agents.data.studies import checksums, get_study, study_folder

    source = get_study(study)
    with show_progress() as progress:
        fetched = download_study(study, mirror or GITHUB, partial(progress, study))
    result = {
        "folder": str(study_folder(study)),
        "files": len(checksums(study)),
        "downloaded": len(fetched),
        "credit": source.credit,
        "licence": source.licence,
    }
    print_fields(result, json)


@data.command(name="list")
def list_studies(*, json: Json = False) -> None:
    """List the public studies, and whether each is on this machine."""
    from caromlab.agents.data.studies import all_studies, needed_files, study_folder

    studies = {
        name: {
            "task": study.task,
            "credit": study.credit,
            "licence": study.licence,
            "folder": str(study_folder(name)),
            "present": not needed_files(name),
        }
        for name, study in all_studies().items()
    }
    if json:
        print_json(studies)
        return
    for name, fields in studies.items():
        print_fields({"study": name} | fields, json=False)
        print()


@data.command
def check(
    *sources: Annotated[str, Parameter(name="DATA", required=True)],
    scenes: Scenes = (),
    gaze: GazeFile = None,
    exclude: Exclude = (),
    conditions: Conditions = (),
    json: Json = False,
) -> None:
    """Show how your data are read, before you analyse them.

    It counts the people and trials in each condition, says which trials are left out, and names
    participants whose responses look doubtful.

    Parameters
    ----------
    sources
        The name of a public study, such as plinko2022, a CSV file of responses, or recordings or
        their folder.
    """
    from caromlab.services.datasets import load_data, remarks, summary

    dataset = load_data(sources, scenes, gaze, exclude, conditions)
    figures, said = summary(dataset), remarks(dataset)
    if json:
        print_json(figures | {"remarks": said})
        return
    parts = figures.pop("conditions", {})
    print_fields(figures, json=False)
    for name, part in parts.items():
        print()
        print_fields(
            {"condition": name} | {k: v for k, v in part.items() if k != "task"}, json=False
        )
    print(*said, sep="\n", end="\n" if said else "")
