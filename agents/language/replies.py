"""Find the answer in a language model's reply. An ambiguous reply counts as no answer."""

import re
from contextlib import suppress

import numpy as np

from caromlab.agents.agent import Decision
from caromlab.agents.loading.checked import InvalidAnswerError
from caromlab.envs.errors import InputError
from caromlab.envs.responses.base import ResponseType

MAX_CHARACTERS = 1_000_000

_DECORATION = re.compile(r"```\w*|\\(?:text|boxed)|[*`$\"\\]|(?<![a-z])'|'(?![a-z])")
_TABLE = r"\{[^{}:]*:[^{}]*\}"
_MARKED = re.compile(rf"\banswer ?((?:is ?)?[:=]|is\b)\s*({_TABLE}|[^\n]*?(?=\. |\n|$))")
_NUMBER = r"(?<![\w.])-?(?:\d+(?:\.\d+)?|\.\d+)(?:e-?\d+)?(?!\w|\.\d)"
_HEDGE = re.compile(r"\b(?:not?|never|neither|n?or|cannot|unlikely|if|whether)\b|n[^\w\s]t\b|\?")
_PAIR = re.compile(rf"(?:^|[{{,])([^{{}},:=]+)[:=]\s*({_NUMBER})\s*(%?)")
_ROUNDING = 0.02

_Reading = tuple[float, ...]
"""A probability for each option, or else the coordinates of a rating or a point."""


def read_reply(
    reply: str, response: ResponseType, complete: bool = True
) -> Decision | InvalidAnswerError:
    """Return the answer in a reply, or an error if it has no answer or several.

    The text after the word "answer" is used first. Without that word, a `complete` reply may hold
    one table of probabilities, or name one option or number, as long as it does not deny or hedge
    it.
    """
    text = _DECORATION.sub("", reply.lower()) if len(reply) <= MAX_CHARACTERS else ""
    readings = _stated(text, response)
    if not readings and complete:
        parts = re.findall(_TABLE, text) or [text]
        readings = [_read(part, response, marked=False) for part in parts]
    with suppress(InputError):
        decisions = [_decision(reading, response) for reading in readings]
        if len({str(decision.action) for decision in decisions}) == 1:
            return decisions[-1]
    fault = "holds no clear answer" if complete else "was cut off before an answer"
    return InvalidAnswerError(f"the reply {fault}: {reply[-120:]!r}")


def _stated(text: str, response: ResponseType) -> list[_Reading]:
    """What follows the word "answer". A last `ANSWER:` overrules an earlier "the answer is"."""
    found = _MARKED.findall(text)
    formal = bool(found) and found[-1][0] != "is"
    readings = [_read(part, response) for sign, part in found if not (formal and sign == "is")]
    # An earlier line may only repeat the form that was asked for, and so hold no answer.
    return [*filter(None, readings[:-1]), *readings[-1:]]


def _read(text: str, response: ResponseType, marked: bool = True) -> _Reading:
    """Empty if the text is no answer."""
    if _HEDGE.search(text) and text.strip(" .\n") not in response.outcomes:
        return ()
    if not (options := response.describe().get("options")):
        return () if "%" in text else tuple(map(float, re.findall(_NUMBER, text)))
    labels = {option["name"]: option["label"].lower() for option in options}
    names = {word: name for name, label in labels.items() for word in (name, label)}
    pairs = [(names.get(key.strip()), p, sign) for key, p, sign in _PAIR.findall(text)]
    if re.search(_TABLE, text) or any(name for name, _, _ in pairs):
        return _probabilities(pairs, response)
    named = [name for name in labels if _mentions(text, name)]
    # In running text a bare digit may count anything, so there it needs its label, as in "hole 2".
    bare = marked or text.strip(" .\n") in labels
    if len(named) == 1 and (bare or _mentions(text, labels[named[0]])):
        return tuple(float(name in named) for name in labels)
    return ()


def _mentions(text: str, words: str) -> bool:
    return bool(re.search(rf"(?<!\w)(?<!\d\.)(?<!-){re.escape(words)}(?!\w|\.\d)", text))


def _probabilities(pairs: list[tuple[str | None, str, str]], response: ResponseType) -> _Reading:
    """Each pair is an option's name if it is one, its number, and a percent sign or nothing."""
    given = {name: float(p) / (100 if sign else 1) for name, p, sign in pairs}
    total = sum(given.values())
    if None in given or len(given) < len(pairs) or abs(total - 1) > _ROUNDING:
        return ()
    return tuple(given.get(name, 0.0) / total for name in response.outcomes)


def _decision(reading: _Reading, response: ResponseType) -> Decision:
    scale = response.describe()
    if "options" in scale:
        belief = response.check_belief(reading)
        favourites = np.flatnonzero(belief == belief.max())
        return Decision(int(favourites[0]) if len(favourites) == 1 else None, belief)
    if len(reading) != len(response.mean_names):
        raise InputError(f"an answer is {len(response.mean_names)} numbers")
    action = np.array(scale["low"])
    action[action < scale["high"]] = reading
    return Decision(action := response.check(action), response.belief_from([action]))
