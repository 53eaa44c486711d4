"""Find text that a participant could not read, before any session starts."""

import unicodedata
from collections.abc import Iterator, Mapping

from caromlab.envs.errors import InputError, listing, naming
from caromlab.envs.responses.keys import HeldKeys
from caromlab.envs.task import get_task
from caromlab.services.live.screen.form import (
    BAR_LABEL,
    BELOW_TARGET,
    FOOTER,
    MARK,
    PAGE,
    SLIDER_LABEL,
    FormLabel,
    TextSpace,
)
from caromlab.services.live.screen.question_layout import QuestionLayout
from caromlab.services.live.screen.typeset import Typesetter
from caromlab.services.rig.questions import Question
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.words import Words, is_page

_ROOMS = {
    ("button_", "page_number"): TextSpace(2.6, 0.2, 6.5),
    ("slider_low", "slider_high"): SLIDER_LABEL,
    ("simulated_",): MARK,
    ("calibration",): BELOW_TARGET,
    ("hint_", "number_", "confirm_", "optional", "answer_", "wrong_", "not_a_", "text_"): TextSpace(
        2.4, 0.7, 5.5
    ),
}
"""The space for texts whose names start with these prefixes. Any other text is a page or a line."""


def check_texts(
    rig: Rig,
    texts: Mapping[str, str] | None = None,
    questions: Mapping[str, Question] | None = None,
) -> None:
    """Refuse text that the rig's font cannot draw, or that does not fit on its screen.

    This covers the rig's words and instructions, and a study's pages of text and questions, each
    given under the key by which an error should name it.
    """
    typesetter = Typesetter(rig.window.font, rig.screen.size_px)
    answers = dict(zip(rig.keys.names, get_task(rig.task).response.keys, strict=True))
    words = Words(rig.task, rig.words, answers, rig.keys.advance)
    pages = enumerate(rig.protocol.instructions or (), 1)
    own = {f"protocol.instructions, page {number}": page for number, page in pages}
    for key, text in (own | dict(texts or {})).items():
        with naming(key):
            _check_characters(typesetter, text)
    for name, text in words.texts.items():
        with naming(f"words.{name}"):
            _check_characters(typesetter, text)
            _check_fit(typesetter, *_word_labels(typesetter, words, name, rig))
    for key, question in (questions or {}).items():
        with naming(key):
            shown = [question.text, *question.choices, *question.labels]
            _check_characters(typesetter, "".join(shown))
            last = QuestionLayout(question, typesetter, words).frames()[-1].form
            _check_fit(typesetter, *(last.labels if last else ()))


def _word_labels(typesetter: Typesetter, words: Words, name: str, rig: Rig) -> Iterator[FormLabel]:
    """Yield a text as a label in the space that it gets.

    Instructions are exempt, as they have pages.
    """
    has_bars = isinstance(get_task(rig.task).response, HeldKeys)
    if has_bars and name in (f"key_{key.replace(' ', '_')}" for key in rig.keys.names):
        yield typesetter.label(words(name), BAR_LABEL)
    elif not name.startswith("instructions_"):
        rooms = (room for starts, room in _ROOMS.items() if name.startswith(starts))
        yield typesetter.label(words(name), next(rooms, PAGE if is_page(name) else FOOTER))


def _check_characters(typesetter: Typesetter, text: str) -> None:
    if missing := typesetter.missing(text):
        first = f"U+{ord(missing[0]):04X} {unicodedata.name(missing[0], '')}".strip()
        raise InputError(
            f"the font cannot draw {listing(missing)} (the first is {first}); "
            "name a font file that has them in the rig's window.font"
        )


def _check_fit(typesetter: Typesetter, *labels: FormLabel) -> None:
    for label in labels:
        if not typesetter.fits(label):
            raise InputError(f"{label.text[:40]!r} does not fit on the screen; shorten it")
