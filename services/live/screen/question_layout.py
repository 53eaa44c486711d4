"""What a question's screen shows: a pure function from its state to a frame."""

import math
from typing import NamedTuple

from caromlab.envs.errors import InputError
from caromlab.envs.graphics.picture import COVER, INK, SURFACE, Colour
from caromlab.services.live.screen.display import Frame, Ring, Slider
from caromlab.services.live.screen.form import Area, Form, FormBox, FormLabel
from caromlab.services.live.screen.slider import Scale
from caromlab.services.live.screen.typeset import Typesetter, paginate
from caromlab.services.rig.questions import Question
from caromlab.services.rig.words import Words

_FAINT: Colour = (96, 100, 108)
_NOTICE: Colour = (160, 72, 0)
# Sizes and places are in hundredths of the screen's height.
_TOP, _HEIGHT, _WIDTH, _GAP = 5.0, 73.0, 130.0, 4.0
_TEXT, _SMALL = 3.2, 2.6
_TALLEST_OPTIONS = 58.0
_SCALE_REACH = 0.1
"""A click on a number or a label below the scale counts too."""
_OPTION_STYLES = (3.0, 1), (2.6, 1), (3.0, 2), (2.6, 2), (2.6, 3), (2.2, 3), (2.2, 4), (1.8, 4)
"""The sizes and numbers of columns that are tried in turn."""
_MOST_CENTRED_LINES, _MOST_TICKS, _TYPED_LINES = 3, 11, 5


class QuestionState(NamedTuple):
    """What the participant has done on a question's screen so far."""

    page: int = 0
    value: float | None = None
    """The index of the option that is chosen, or the rating."""
    typed: str = ""
    composing: str = ""
    """What an input method has not handed over yet."""
    notice: str = ""
    dragging: bool = False
    done: bool = False


class QuestionLayout:
    """The position of each part of a question. The controls are on the last of its pages."""

    def __init__(self, question: Question, typesetter: Typesetter, words: Words) -> None:
        self.question, self.words, self._type = question, words, typesetter
        self._unit = unit = typesetter.unit
        self._width = min(_WIDTH * unit, 0.86 * typesetter.width_px)
        self._left = (typesetter.width_px - self._width) / 2
        self.text = words.with_keys(question.text.strip())
        self._choices = [words.with_keys(choice) for choice in question.choices]
        self._option_size, self._columns, height = self._plan_controls()
        lines = len(typesetter.wrap(self.text, _TEXT, self._width))
        self._size = _TEXT if typesetter.height_px(lines, _TEXT) <= _HEIGHT * unit else _SMALL
        self.pages = self._paginate(_HEIGHT * unit - height - _GAP * unit)
        text_px = typesetter.height_px(len(self.pages[-1]), self._size)
        self._top = _TOP * unit + 0.6 * (_HEIGHT * unit - text_px - _GAP * unit - height)
        self._controls = Area(self._left, self._top + text_px + _GAP * unit, self._width, height)
        self.back, self.next, self._page_number = (self._row(85.5, 6.5, n, 3) for n in range(3))
        self.options = self._option_areas()
        ends = self._controls.inset(self._width / 10)
        slider = Slider(ends.left, ends.left + ends.width, ends.top + 7 * unit, ("", ""))
        self.scale = Scale(slider, question.ends, 100 * unit, _SCALE_REACH)

    @property
    def is_typed(self) -> bool:
        return self.question.response in ("number", "text")

    @property
    def shortcuts(self) -> dict[str, float]:
        """The digits that give a value at once, if there is one for each value."""
        names = self._choices or [f"{point:g}" for point in self.points]
        values = range(len(names)) if self._choices else self.points
        if not all(len(name) == 1 and name in "0123456789" for name in names):
            names = [str(n + 1) for n in range(len(names))] * (0 < len(self._choices) <= 9)
        return dict(zip(names, values, strict=False))

    def is_last(self, state: QuestionState) -> bool:
        return state.page == len(self.pages) - 1

    def frame(self, state: QuestionState) -> Frame:
        """The whole screen."""
        frame = self._answer_frame(state) if self.is_last(state) else Frame(form=Form())
        boxes, labels, typing_at = frame.form or Form()
        buttons = {self.next: "button_next"} | ({self.back: "button_back"} if state.page else {})
        boxes += tuple(FormBox(area, SURFACE, INK) for area in buttons)
        labels += tuple(
            FormLabel(self.words(name), area.inset(self._unit), _SMALL)
            for area, name in buttons.items()
        )
        labels = (self._text_label(state), *labels, *self._hints(state))
        return frame._replace(form=Form(boxes, labels, typing_at), pointer=True)

    def frames(self) -> list[Frame]:
        """Each page as it first comes up."""
        return [self.frame(QuestionState(page)) for page in range(len(self.pages))]

    # Places

    def _row(self, top: float, height: float, part: int = 0, parts: int = 1) -> Area:
        width = self._width / parts
        area = Area(self._left + part * width, top * self._unit, width, height * self._unit)
        return area.inset(2 * self._unit * (parts > 1))

    def _plan_controls(self) -> tuple[float, int, float]:
        """Return the options' text size and number of columns, and the height of the controls."""
        if not self._choices:
            heights = {"rating": 24, "number": 8, "text": 8 + 4.8 * _TYPED_LINES}
            return _TEXT, 1, heights[self.question.response] * self._unit
        for size, columns in _OPTION_STYLES:
            rows = math.ceil(len(self._choices) / columns)
            width = self._width / columns - 11 * self._unit
            lines = max(len(self._type.wrap(choice, size, width)) for choice in self._choices)
            height = rows * (self._type.height_px(lines, size) + 2.6 * self._unit)
            if height <= _TALLEST_OPTIONS * self._unit:
                return size, columns, height
        raise InputError("its options do not fit on the screen; shorten them, or offer fewer")

    def _paginate(self, last_px: float) -> list[list[str]]:
        line_px = self._type.height_px(1, self._size)
        lines = self._type.wrap(self.text, self._size, self._width)
        pages = paginate(lines, int(_HEIGHT * self._unit / line_px)) or [[]]
        if len(last := pages[-1]) > (room := int(last_px / line_px)):
            cut = len(last) - room
            cut = next((n + 1 for n in range(cut - 1, len(last) - 1) if not last[n]), cut)
            pages[-1:] = last[:cut], last[cut:]
        return pages

    def _option_areas(self) -> list[Area]:
        left, top, width, height = self._controls
        rows = max(1, math.ceil(len(self._choices) / self._columns))
        width, height = width / self._columns, height / rows
        cells = (
            Area(left + n // rows * width, top + n % rows * height, width, height)
            for n in range(len(self._choices))
        )
        return [cell.inset(0.5 * self._unit, 0.5 * self._unit) for cell in cells]

    @property
    def points(self) -> list[float]:
        """The values of a scale that has few enough to show each."""
        (low, high), step = self.question.ends, self.question.spacing
        count = round((high - low) / step) + 1 if self.question.response == "rating" else 0
        return [
            self.question.nearest(low + n * step) for n in range(count * (count <= _MOST_TICKS))
        ]

    # Parts of the frame

    def _text_label(self, state: QuestionState) -> FormLabel:
        lines = self.pages[state.page]
        top = self._top if self.is_last(state) else _TOP * self._unit
        area = Area(self._left, top, self._width, self._type.height_px(len(lines), self._size))
        centred = len(self.pages) == 1 and len(lines) <= _MOST_CENTRED_LINES
        return FormLabel("\n".join(lines), area, self._size, centred=centred)

    def _hints(self, state: QuestionState) -> list[FormLabel]:
        words, is_last = self.words, self.is_last(state)
        key = {"key": words.key("return")} if self.is_typed else {}
        hint = words(f"hint_{self.question.response if is_last else 'read'}", **key)
        notice = state.notice or words("optional") * (self.question.optional and is_last)
        page = words("page_number", page=state.page + 1, pages=len(self.pages))
        return [
            FormLabel(notice, self._row(79, 5.5), _SMALL, _NOTICE if state.notice else _FAINT),
            FormLabel(page * (len(self.pages) > 1), self._page_number, _SMALL, _FAINT),
            FormLabel(hint, self._row(93, 5.5), 2.4, _FAINT),
        ]

    def _answer_frame(self, state: QuestionState) -> Frame:
        if self.is_typed:
            return Frame(form=self._field(state))
        return Frame(form=self._choice(state)) if self._choices else self._rating(state)

    def _choice(self, state: QuestionState) -> Form:
        boxes, labels, margin = [], [], 5 * self._unit
        digits = [digit * (digit not in self._choices) for digit in self.shortcuts]
        for index, (choice, area) in enumerate(zip(self._choices, self.options, strict=True)):
            fill, ink = (INK, SURFACE) if index == state.value else (SURFACE, INK)
            boxes.append(FormBox(area, fill, COVER))
            labels.append(FormLabel(choice, area.inset(margin), self._option_size, ink))
            if digits:
                labels.append(FormLabel(digits[index], area._replace(width=margin), 2.2, COVER))
        return Form(tuple(boxes), tuple(labels))

    def _rating(self, state: QuestionState) -> Frame:
        (low, high), unit, names = self.question.ends, self._unit, self.question.labels
        labels = [self._on_scale(f"{at:.12g}", at, 2, 4, 10) for at in self.points or (low, high)]
        for number, name in enumerate(names):
            at = low + (high - low) * number / (len(names) - 1)
            width = min(0.2, 0.76 / (len(names) - 1)) * self._width / unit
            labels.append(self._on_scale(self.words.with_keys(name), at, 6, 11, width))
        rings: tuple[Ring, ...] = ()
        if state.value is not None:
            rings = (Ring(self.scale.at_px(state.value), INK),)
            labels.append(self._on_scale(f"{state.value:.12g}", state.value, -7, 4.5, 24))
        return Frame(form=Form(labels=tuple(labels)), slider=self.scale.slider, rings=rings)

    def _on_scale(
        self, text: str, value: float, below: float, height: float, width: float
    ) -> FormLabel:
        """Text that begins some way below a value of the scale."""
        (x, y), unit = self.scale.at_px(value), self._unit
        lines = len(self._type.wrap(text, _SMALL, width * unit))
        height_px = min(height * unit, self._type.height_px(lines, _SMALL))
        area = Area(x - width * unit / 2, y + below * unit, width * unit, height_px)
        return FormLabel(text, area, _SMALL)

    def _field(self, state: QuestionState) -> Form:
        """Draw the text field with the last typed lines. An ellipsis stands for earlier lines."""
        is_text, unit = self.question.response == "text", self._unit
        box = self._controls.inset(0 if is_text else max(0, self._width / 2 - 22 * unit))
        box = box._replace(height=box.height - 5 * unit * is_text)
        inner = box.inset(2 * unit, 1.5 * unit)
        lines = self._type.wrap(f"{state.typed}{state.composing}|", _TEXT, inner.width)
        if len(lines) > _TYPED_LINES:
            lines = ["…", *lines[1 - _TYPED_LINES :]]
        inner = inner._replace(height=min(inner.height, self._type.height_px(len(lines), _TEXT)))
        count = f"{len(state.typed)} / {self.question.length_limit}" * is_text
        below = box._replace(top=box.top + box.height, height=5 * unit)
        labels = (
            FormLabel("\n".join(lines), inner, _TEXT, INK, not is_text),
            FormLabel(count, below, 2, _FAINT),
        )
        return Form((FormBox(box, SURFACE, INK),), labels, inner)
