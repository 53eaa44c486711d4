"""The `caromlab` command. A command's module is imported only when that command is called."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from caromlab.services.runtime.pipes import outlive_readers
from caromlab.services.runtime.signals import interrupted_once
from caromlab.services.runtime.start_up import start_quickly

if TYPE_CHECKING:  # Each process of a session imports this module again, and parses nothing.
    from cyclopts import App

COMMANDS = {
    "Live sessions": {
        "demo": "Run a live session with a simulated participant.",
        "play": "Try a task yourself; the mouse stands in for gaze.",
        "rig": "Write a commented rig file.",
        "preview": "Check a study, and show what each participant would get.",
        "power": "Work out how many people and trials a study needs.",
        "words": "List the texts that a participant sees, to translate them.",
        "doctor": "Check a rig before a session.",
        "run": "Run a participant.",
        "serve": "Run the hub and models beside your own experiment.",
        "monitor": "Show a running session in the browser.",
        "replay": "Play a recording or gaze file as a live stream.",
        "key": "Make the key that lets other machines connect.",
    },
    "Recordings": {
        "verify": "Check that a recording is complete and undamaged.",
        "export": "Write recordings as tables, or as a BIDS data set.",
        "report": "Report the data's quality, and how well models predicted the person.",
        "gaze": "Inspect eye-tracker files, or fetch one from the tracker.",
    },
    "Scenes": {
        "generate": "Make stimuli.",
        "show": "Draw scenes, or film an agent or a recorded trial.",
        "simulate": "Write the true paths of scenes.",
        "dataset": "Write videos or frames, paths and labels for other programs.",
    },
    "Models": {
        "predict": "Write an agent's predictions for scenes.",
        "data": "Download or check human data.",
        "reproduce": "Run a paper's analyses.",
        "fit": "Fit an agent's parameters to people.",
        "compare": "Cross-validate models and their ablations in the same folds.",
        "forecast": "Score an agent's belief before each of a person's trials.",
        "bench": "Rank agents by skill and by likeness to people.",
    },
}


def _default_in_help(value: object) -> str | None:
    """A switch that is off, or a value that is not given, needs no mention."""
    return None if value is False or value in (None, (), "") else str(value)


def build_app(*, summaries: bool = False) -> "App":
    """Command `x` is the function or App `x` in `caromlab.services.cli.x`.

    With `summaries`, the lines above replace the commands' docstrings, so that listing the
    commands imports none of them.
    """
    from importlib.metadata import version

    from cyclopts import App, Group, Parameter

    app = App(
        name="caromlab",
        help="Intuitive-physics tasks, for agents and for people.",
        version=lambda: version("caromlab"),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
        default_parameter=Parameter(show_default=_default_in_help),
    )
    for title, commands in COMMANDS.items():
        group = Group.create_ordered(title)
        for name, summary in commands.items():
            target = f"caromlab.services.cli.{name}:{name}"
            app.command(target, name=name, help=summary if summaries else None, group=group)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code. Bad input is reported in one line."""
    start_quickly()
    # Python's last collection, over all that numba has loaded, is a fifth of a short command.
    atexit.register(gc.freeze)
    from cyclopts import CycloptsError

    outlive_readers()
    # A pipe on Windows cannot encode every name, and that must not end a session.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = sys.argv[1:] if arguments is None else arguments
    names_command = any(word in group for word in words[:1] for group in COMMANDS.values())
    is_background_job = signal.getsignal(signal.SIGINT) == signal.SIG_IGN
    try:
        with interrupted_once(*() if is_background_job else ("SIGINT",)):
            app = build_app(summaries=not names_command)
            return app(words, exit_on_error=False, print_error=False) or 0
    except KeyboardInterrupt:
        return 130
    except CycloptsError as error:
        return _fail(str(error), code=2)
    except Exception as error:
        if os.environ.get("CAROMLAB_TRACEBACK") or not _is_expected(error):
            raise
        if isinstance(error, OSError) and error.filename:
            return _fail(f"{error.filename}: {error.strerror}")
        return _fail(str(error))


def _is_expected(error: Exception) -> bool:
    from caromlab.services.runtime.worker import EXPECTED_ERRORS

    return isinstance(error, EXPECTED_ERRORS)


def _fail(message: str, code: int = 1) -> int:
    print("caromlab:", " ".join(message.splitlines()), file=sys.stderr)
    return code
