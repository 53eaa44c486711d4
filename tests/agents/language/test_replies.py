"""Replies as language models really write them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import caromlab as cl
from caromlab.agents.language.replies import read_reply
from caromlab.agents.loading.checked import InvalidAnswerError

HOLES, KEYS, RATING = (cl.get_task(name).response for name in ("plinko", "bumper", "collision"))
FLOOR, PLANE = cl.Point((0, 100), (5, 5)), cl.Point((-9, 9), (0, 9))


@pytest.mark.parametrize(
    ("response", "reply", "belief"),
    [
        (HOLES, 'Hole 1 is blocked.\nANSWER: {"1": 0.1, "2": 0.7, "3": 0.2}', [0.1, 0.7, 0.2]),
        (HOLES, '**Answer:**\n```json\n{\n"1": 0.25,\n"3": 0.75\n}\n```', [0.25, 0, 0.75]),
        (HOLES, "My guess: {'hole 1': 0.33, 'hole 2': 0.33, 'hole 3': 0.33}", [1 / 3] * 3),
        (HOLES, "ANSWER: 1: 20%, 2: 80%", [0.2, 0.8, 0]),
        (HOLES, 'The form is ANSWER: {"1": <probability>}\nSo, ANSWER: 3', [0, 0, 1]),
        (HOLES, "Not 1, and not 3. The answer is hole 2. I hope that this helps!", [0, 1, 0]),
        (HOLES, r"The final answer is $\boxed{2}$", [0, 1, 0]),
        (HOLES, "Well, the ball lies at x = 512.3, so it fell through Hole 3.", [0, 0, 1]),
        (HOLES, "So the answer is 1. No, wait.\nANSWER: {2: 0.6, 3: 0.4}", [0, 0.6, 0.4]),
        (HOLES, "**Answer:** Hole 2\n\nANSWER: {2: 0.6, 3: 0.4}", [0, 0.6, 0.4]),
        (HOLES, " 1.\n", [1, 0, 0]),
        (KEYS, "It bounced off a wall, and is heading for GREEN.", [0, 0, 1]),
        (KEYS, "Red or green? I can't tell.\nanswer: none", [1, 0, 0]),
        (cl.Choice(["yes", "no"]), "ANSWER: No.", [0, 1]),
    ],
)
def test_one_clear_choice_is_read(response, reply, belief):
    assert read_reply(reply, response).belief == pytest.approx(belief)


def test_the_action_is_the_favourite_and_a_tie_favours_no_option():
    assert read_reply("{1: 0.3, 2: 0.3, 3: 0.4}", HOLES).action == 2
    assert read_reply("{1: 0.5, 2: 0.5}", HOLES).action is None


@pytest.mark.parametrize(
    ("response", "reply", "action"),
    [
        (RATING, "At 3.2 s they collide.\nANSWER: 0.85", [0.85]),
        (RATING, "I would say .5.", [0.5]),
        (RATING, "ANSWER: 0", [0]),
        (FLOOR, "ANSWER: x = 40", [40, 5]),
        (PLANE, "ANSWER: (-3, 4.5)", [-3, 4.5]),
    ],
)
def test_numbers_are_read(response, reply, action):
    assert read_reply(reply, response).action.tolist() == action


@pytest.mark.parametrize(
    ("response", "reply"),
    [
        (HOLES, ""),
        (HOLES, "There are 3 obstacles in the box."),
        (HOLES, "Hole 1 is near, but so is hole 2."),
        (HOLES, "It wasn\N{RIGHT SINGLE QUOTATION MARK}t hole 2."),
        (HOLES, "ANSWER: 1 or 2"),
        (HOLES, "ANSWER: 1\nWait.\nANSWER: 2"),
        (HOLES, "ANSWER: 1\nOn second thoughts, the answer is unknowable."),
        (HOLES, "ANSWER: 4"),
        (HOLES, "ANSWER: 1.5"),
        (HOLES, 'ANSWER: {"1": 0.9, "2": 0.9}'),
        (HOLES, 'ANSWER: {"1": 1.5, "2": -0.5}'),
        (HOLES, 'ANSWER: {"0": 0.5, "1": 0.5}'),
        (HOLES, 'ANSWER: {"1": <probability>, "2": <probability>, "3": <probability>}'),
        (KEYS, "I cannot see the red target."),
        (RATING, "ANSWER: 80"),
        (RATING, "ANSWER: 1/2"),
        (RATING, "ANSWER: 0,8"),
        (RATING, "ANSWER: 1%"),
        (PLANE, "ANSWER: 3"),
    ],
)
def test_anything_less_clear_is_invalid(response, reply):
    assert isinstance(read_reply(reply, response), InvalidAnswerError)


def test_a_reply_that_was_cut_off_needs_a_stated_answer():
    assert "cut off" in str(read_reply("Let us begin with hole 1, which", HOLES, complete=False))
    assert read_reply("ANSWER: 1\nNow let me say why", HOLES, complete=False).action == 0


@given(st.lists(st.sampled_from([*'{}:,.%-"\n 0123', "answer", "hole ", "red", "e999", "0.5"])))
def test_any_reply_gives_a_belief_or_is_invalid(pieces):
    for response in HOLES, KEYS, RATING:
        read = read_reply("".join(pieces), response)
        assert isinstance(read, InvalidAnswerError) or np.isclose(read.belief.sum(), 1)
