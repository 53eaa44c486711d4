"""The built-in texts that participants see. Each has a name, by which a lab can replace it."""

import functools
import json
import re
from collections.abc import Mapping

from caromlab.envs.errors import InputError
from caromlab.envs.plugins import suggest
from caromlab.envs.responses.base import ResponseType
from caromlab.envs.responses.keys import Choice, HeldKeys
from caromlab.envs.responses.pointer import Point, Rating
from caromlab.services.rig.procedure import get_procedure

_PAGES = {
    "getting_ready": "Getting ready...",
    "resumed": "The experiment goes on.",
    "practice_over": "That was the practice.\nNow the experiment begins.",
    "break": "{done} of {total} trials are done.\nTake a break.",
    "break_open": "Take a break.",
    "check_failed": "That was not right.\nPlease read the instructions again.",
    "farewell": "That was the last trial.\nThank you!",
    "stopped": "The experiment ends here.\nThank you for your time.",
    "waiting_operator": "Paused.\nThe experiment will go on in a moment.",
    "waiting_calibration": "The calibration did not pass.\n{reason}",
    "waiting_tracker": "Waiting for the eye tracker.",
    "waiting_gaze": "Waiting for the eye tracker: no gaze is arriving.",
    "waiting_keys": "Waiting for the response keys.",
    "waiting_focus": "Click on the task window to go on.",
    "calibration": "{tracker_text}",
}
_LINES = {
    "go_on": "Press {key} to go on.",
    "example": "An example",
    "too_slow": "Too slow.",
    "point_at_cross": "Point the mouse at the cross.",
    "operator_keys": "Operator:   {keys}",
    "operator_pause": "{key} pauses",
    "operator_resume": "{key} goes on",
    "operator_recalibrate": "{key} calibrates",
    "operator_skip": "{key} goes on without",
    "operator_abort": "{key} ends the session",
    "simulated_participant": "SIMULATED PARTICIPANT",
    "simulated_gaze": "SIMULATED GAZE ({tracker})",
    "simulated_replay": "REPLAYED: {person}",
    "consent_agree": "I agree",
    "consent_decline": "I do not agree",
    "button_next": "Go on",
    "button_back": "Back",
    "page_number": "Page {page} of {pages}",
    "hint_read": "Press {key} to read on.",
    "hint_choice": "Click on an answer, or use the arrow keys. Then press {key}.",
    "hint_rating": "Click on the scale, or use the arrow keys. Then press {key}.",
    "hint_number": "Type a number. Then press {key}.",
    "hint_text": "Type your answer. Then press {key}.",
    "optional": "You may leave this question unanswered.",
    "confirm_skip": "Go on once more to leave this question unanswered.",
    "answer_needed": "Please answer this question.",
    "wrong_answer": "That is not right. Please try again.",
    "not_a_number": "Please type a number.",
    "number_too_low": "The number must be at least {low}.",
    "number_too_high": "The number must be at most {high}.",
    "number_off_step": "That number is not possible here. The nearest is {nearest}.",
    "confirm_decimal": "This counts as {whole} and a fraction. If you mean that, go on once more.",
    "text_full": "There is no room for more than {limit} characters.",
}
_NAMED_KEYS = (
    *("space", "return", "enter", "escape", "backspace", "tab", "left", "right", "up", "down"),
    *("left_shift", "right_shift", "left_ctrl", "right_ctrl", "left_alt", "right_alt"),
    *("home", "end", "page_up", "page_down", "insert", "delete", "caps_lock"),
)
_OTHER_KEY = re.compile(r"key_(.|\[.\]|f\d\d?)")
_PLACEHOLDER = re.compile(r"\{(\{[\w-]+\})\}|\{([^{}\n]+)\}")
_MOST_CHARACTERS = 100_000


class Words:
    """The texts of one session: the defaults, with those that the lab has replaced."""

    def __init__(
        self,
        task: str,
        replaced: Mapping[str, str] | None = None,
        keys: Mapping[str, str] | None = None,
        advance: str = "space",
    ) -> None:
        """`keys` gives each response key's answer, for placeholders such as `{red}`."""
        self.texts = default_words(task) | dict(replaced or {})
        self._keys = {answer: self.key(key) for key, answer in (keys or {}).items()}
        self._advance = advance

    def __call__(self, name: str, /, **values: object) -> str:
        """Return a text with its placeholders filled. `{key}` defaults to the key that advances."""
        values = {"key": self.key(self._advance), **self._keys, **values}
        return _PLACEHOLDER.sub(
            lambda found: found[1] or str(values.get(found[2], found[0])), self.texts[name]
        )

    @property
    def instructions(self) -> list[str]:
        """The pages that explain the task."""
        return [self(name) for name in self.texts if re.fullmatch(r"instructions_\d+", name)]

    def key(self, name: str) -> str:
        """What a key is called on the screen."""
        return self.texts.get(f"key_{name.lower().replace(' ', '_')}", name.upper())

    def option(self, name: str) -> str:
        """What one of the task's answers is called on the screen."""
        return self.texts.get(f"option_{name}", name)

    def with_keys(self, text: str) -> str:
        """In a lab's own text, replace each answer's name in braces by its key.

        Other braces stay.
        """
        return re.sub(r"\{([^{}]+)\}", lambda found: self._keys.get(found[1], found[0]), text)


def default_words(task: str) -> dict[str, str]:
    """List the built-in English texts that a participant in a task may see.

    To reword or translate a text, put its name in the table `[words]` of a study file or a rig
    file, or in `Study.words`.

    Parameters
    ----------
    task
        The task's name.

    Returns
    -------
    dict
        The texts, by their names.

    Examples
    --------
    >>> cl.default_words("bumper")["go_on"]
    'Press {key} to go on.'
    """
    procedure = get_procedure(task)
    pages = procedure.instructions or [procedure.task.title]
    return {
        **{f"instructions_{number}": page for number, page in enumerate(pages, 1)},
        **_response_words(procedure.task.response),
        **procedure.words,
        **_PAGES,
        **_LINES,
        **{f"key_{name}": name.replace("_", " ").upper() for name in _NAMED_KEYS},
    }


def as_table(words: Mapping[str, str]) -> str:
    """Format texts as a `[words]` table in TOML."""
    quoted = functools.partial(json.dumps, ensure_ascii=False)
    lines = (f"{k if k.isidentifier() else quoted(k)} = {quoted(v)}" for k, v in words.items())
    return "\n".join(["[words]", *lines])


def is_page(name: str) -> bool:
    """Whether a text fills a screen of its own, and is not just a line or a label."""
    return name in _PAGES or name.startswith("instructions_")


def check_words(task: str, replaced: Mapping[str, str]) -> None:
    """Refuse a `[words]` table that has an unknown name or placeholder."""
    defaults, answers = default_words(task), get_procedure(task).task.response.keys
    for name, text in replaced.items():
        if name not in defaults and not _OTHER_KEY.fullmatch(name):
            hint = suggest(name, defaults)
            hint = hint if hint.startswith("did") else f"`caromlab words {task}` lists them"
            raise InputError(f"unknown key {f'words.{name}'[:80]!r}; {hint}")
        if len(text) > _MOST_CHARACTERS:
            raise InputError(f"words.{name} is longer than {_MOST_CHARACTERS} characters")
        if name.startswith("simulated_") and not text.strip():
            raise InputError(f"words.{name} cannot be empty: what is simulated is always marked")
        is_name = name.startswith(("key_", "option_"))
        known = [] if is_name else [*_placeholders(defaults[name]), "key", *answers]
        if unknown := [found for found in _placeholders(text) if found not in known]:
            allowed = ", ".join(f"{{{found}}}" for found in dict.fromkeys(known)) or "none"
            raise InputError(
                f"words.{name} has no placeholder {{{unknown[0]:.40}}}; it has {allowed}"
            )


def _placeholders(text: str) -> list[str]:
    """List the placeholders in a text. Only a single word in braces counts as one."""
    return [name for _, name in _PLACEHOLDER.findall(text) if re.fullmatch(r"[\w-]+", name)]


def _response_words(response: ResponseType) -> dict[str, str]:
    """Return the texts that depend on the response type: instructions, feedback and labels."""
    if isinstance(response, Choice):
        names = {f"option_{name}": response.label.format(name) for name in response.outcomes}
        return _key_words(response) | names
    shown_model = {"model_answer": "The grey ring is the answer of {model}."}
    if isinstance(response, Point):
        return shown_model | {
            "instructions_response": "Answer with the mouse: click on a place in the picture.",
            "feedback": "The green ring marks the correct place.",
        }
    if isinstance(response, Rating):
        return shown_model | {
            "instructions_response": (
                "Answer on the slider below the picture.\nClick or drag, and then confirm."
            ),
            "feedback": "The green ring marks the correct answer.",
            "slider_click": "Click on the slider.",
            "slider_confirm": "Press {key} to confirm.",
            "slider_low": response.labels[0],
            "slider_high": response.labels[1],
        }
    return {}


def _key_words(response: Choice) -> dict[str, str]:
    keys = ", ".join(f"{{{name}}} for {response.label.format(name)}" for name in response.keys)
    shown_model = {"model_belief": "{model}      {shares}"}
    if isinstance(response, HeldKeys):
        return shown_model | {
            "instructions_response": f"Hold down a key: {keys}.\nIf you are unsure, hold none.",
            "feedback": "Score: {score}",
        }
    return shown_model | {
        "instructions_response": f"Answer with a key:\n{keys}.",
        "feedback_correct": "Correct",
        "feedback_wrong": "The correct answer is {answer}",
    }
