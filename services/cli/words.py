"""`caromlab words`."""

from caromlab.services.cli.output import Json, print_json
from caromlab.services.cli.session_options import Task


def words(task: Task, *, json: Json = False) -> None:
    """List every built-in text that a participant may see, so that you can reword or translate it.

    Copy the lines that you want to change into the table `[words]` of a study file or a rig file.

    Parameters
    ----------
    task
        The task whose texts to list.
    """
    from caromlab.services.rig.words import as_table, default_words

    if json:
        print_json(default_words(task))
    else:
        print(as_table(default_words(task)))
