"""The screen on which the operator types in a validation's errors, if the host sent none."""

from collections.abc import Callable

from caromlab.streaming.gaze import codes
from caromlab.streaming.gaze.source import SetupWindow
from caromlab.streaming.messages.gaze import SetupView
from caromlab.streaming.trackers.eyelink.display import key_code

_PAGE = (
    "The tracker sent no errors of a validation.\n"
    "If you validated after the last calibration, type what the host PC showed.\n"
    "With two eyes, type the larger error.\n\n"
    "Average error (deg): {}\nMaximum error (deg): {}\n{}\n"
    "Return: accept the number     Esc: there was no validation"
)
_MOST_CHARACTERS = 5


def ask_for_errors(
    window: SetupWindow, await_keys: Callable[[], list[str] | None]
) -> tuple[float, float] | None:
    """The mean and the largest error, or None if the operator gives none."""
    numbers: list[str] = []
    typed = complaint = ""
    while True:
        fields = [*numbers, f"{typed}_", ""][:2]
        window.show(SetupView(text=_PAGE.format(*fields, complaint)))
        if (names := await_keys()) is None:
            return None
        for code in map(key_code, names):
            if code == codes.ESCAPE:
                return None
            if code != codes.ENTER:
                typed = _edited(typed, chr(code))
            elif typed.strip("."):
                numbers, typed, complaint = [*numbers, typed], "", ""
            if len(numbers) == 2:
                mean_deg, max_deg = map(float, numbers)
                if mean_deg <= max_deg:
                    return mean_deg, max_deg
                numbers, complaint = [], "The average cannot be above the maximum. Type both again."


def _edited(typed: str, character: str) -> str:
    if character == "\b":
        return typed[:-1]
    if character in ".," and "." not in typed:
        return f"{typed}."
    return typed + character if "0" <= character <= "9" and len(typed) < _MOST_CHARACTERS else typed
