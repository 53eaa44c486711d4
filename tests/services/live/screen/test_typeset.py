"""Text in any script: its lines, its order, its pixels, and the check that comes before a run."""

import random
from pathlib import Path

import matplotlib
import numpy as np
import pygame
import pytest
from PIL import Image, ImageDraw, ImageFont

from caromlab.envs.errors import InputError
from caromlab.services.live.screen.bidi import visual_runs
from caromlab.services.live.screen.form import PAGE
from caromlab.services.live.screen.question_layout import QuestionLayout
from caromlab.services.live.screen.typeset import Typesetter
from caromlab.services.live.text_check import check_texts
from caromlab.services.rig.file import make_rig
from caromlab.services.rig.questions import Question
from caromlab.services.rig.words import Words

DEJAVU = str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
"""It has Hebrew and Arabic."""
HEBREW = str.maketrans("ABCDEF", "\u05d0\u05d1\u05d2\u05d3\u05d4\u05d5")


@pytest.mark.parametrize(
    ("logical", "visual"),
    [
        ("ABC DEF.", ".FED CBA"),
        ("ABC 12.5% DEF", "FED 12.5% CBA"),
        ("z ABC DEF", "FED CBA z"),
        ("ABCDEF ab (c)!", "!ab (c) FEDCBA"),
        ("press ABC 12 DE now", "press ED 12 CBA now"),
        ("\u200eab CDEF!", "\u200eab FEDC!"),
    ],
)
def test_mixed_directions_are_ordered_as_unicode_says(logical, visual):
    """Capitals stand for Hebrew letters."""
    runs = visual_runs(logical.translate(HEBREW))
    assert "".join(text[:: -1 if turned else 1] for text, turned in runs) == visual.translate(
        HEBREW
    )


def test_arabic_is_joined_and_runs_from_the_right():
    """The reference is Pillow's drawing of the letters' joined forms, listed from the left."""
    typesetter = Typesetter(DEJAVU, (2000, 2000))
    drawn = typesetter.draw(typesetter.label("\u0643\u062a\u0627\u0628", PAGE))
    ours = Image.fromarray(pygame.surfarray.array_alpha(drawn).T)
    theirs = Image.new("L", (400, 200))
    font = ImageFont.truetype(DEJAVU, 64, layout_engine=ImageFont.Layout.BASIC)
    ImageDraw.Draw(theirs).text((20, 20), "\ufe8f\ufe8e\ufe98\ufedb", 255, font)
    inks = [np.ravel(image.crop(image.getbbox()).resize((40, 16))) for image in (ours, theirs)]
    assert np.corrcoef(inks)[0, 1] > 0.9


def test_japanese_breaks_between_letters_but_not_at_its_punctuation():
    text = "これは「実験」です。参加は、自由です。" * 20
    lines = Typesetter("", (800, 600)).wrap(text, 3.2, 150)
    assert "".join(lines) == text
    assert len(lines) > 10
    assert not any(line[0] in "」。、" or line[-1] == "「" for line in lines)


@pytest.mark.parametrize("size_px", [(800, 600), (1920, 1080), (600, 900)])
def test_no_question_loses_text_or_leaves_the_screen(size_px):
    draw, typesetter = random.Random(0), Typesetter(DEJAVU, size_px)
    pieces = ["Einwilligung ", "so ", "x" * 90, "ABC ".translate(HEBREW), "\n", "\n\n", "(1) "]
    for count in 1, 20, 45, 120:
        text = "?" + "".join(draw.choices(pieces, k=count))
        options = tuple(f"option {n}" for n in range(draw.randint(1, 12)))
        layout = QuestionLayout(Question("q", text, "choice", options), typesetter, Words("bumper"))
        forms = [frame.form for frame in layout.frames()]
        shown = "".join(form.labels[0].text for form in forms)
        assert "".join(filter(str.isalnum, shown)) == "".join(filter(str.isalnum, text))
        for label in (label for form in forms for label in form.labels):
            assert typesetter.fits(label)
            assert pygame.Rect((0, 0), size_px).contains(label.area)
        _, top, _, height = forms[-1].labels[0].area
        assert top + height < layout.options[0].top < layout.options[-1].top < layout.next.top


@pytest.mark.parametrize(
    ("tables", "question", "message"),
    [
        (
            {"words": {"farewell": "終了"}},
            {},
            r"words.farewell: the font cannot draw 終, 了 .*U\+7D42",
        ),
        ({"protocol": {"instructions": ["a", "語"]}}, {}, "instructions, page 2: the font cannot"),
        ({"words": {"go_on": "Weiter. " * 60}}, {}, "words.go_on: .* does not fit"),
        ({"words": {"key_z": "die linke Taste " * 4}}, {}, "words.key_z: .* does not fit"),
        ({"window": {"font": __file__}}, {}, "window.font: "),
        ({}, {"options": ("はい", "no")}, "ask.0: the font cannot draw は, い"),
        ({}, {"options": ("long " * 400, "no")}, "ask.0: its options do not fit"),
        ({}, {"response": "rating", "labels": ("long " * 40, "b")}, "ask.0: .* does not fit"),
    ],
)
def test_text_that_cannot_be_read_is_refused_with_its_key(tables, question, message):
    asked = {"ask.0": Question("q", "?", **{"response": "choice"} | question)} if question else {}
    with pytest.raises(InputError, match=message):
        check_texts(make_rig("bumper", **tables), questions=asked)


def test_a_font_that_has_the_script_passes():
    words = {"farewell": "ABC\u200f".translate(HEBREW), "resumed": "Gru\u0308ße\r\n"}
    check_texts(make_rig("bumper", words=words, window={"font": DEJAVU}))
    with pytest.raises(InputError, match="HEBREW LETTER ALEF"):
        check_texts(make_rig("bumper", words=words))
