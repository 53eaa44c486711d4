"""`caromlab words`."""

from caromlab.services.cli.output import Json, print_json
from caromlab.services.cli.session_options import Task


def words(task: Task, *, json: Json = False) -> None:
    """List every text that a participant may see, as a table to paste into a study or rig file.

    Parameters
    ----------
    task
        The task.
    """
    from caromlab.services.rig.words import as_table, default_words

    if json:
        print_json(default_words(task))
    else:
        print(as_table(default_words(task)))
