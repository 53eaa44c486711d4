"""Decide, by stated rules, whether each of a paper's findings held in a data set."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from caromlab.agents.stats.bootstrap import MIN_GROUPS, Estimate
from caromlab.services.pages.page import (
    Block,
    Checklist,
    Details,
    Heading,
    Item,
    ResultTable,
    format_cell,
)

HELD, NOT_HELD, NOT_TESTABLE = "held", "not held", "not testable here"
_STRONG_R = 0.7


class Rule(NamedTuple):
    """A test of one figure.

    If the figure neither `meets` nor `refutes` it, the data are unclear.
    """

    text: str
    unclear: str
    """What the reader is told of a figure that does neither."""
    meets: Callable[[Estimate], bool]
    refutes: Callable[[Estimate], bool]


def above(limit: float) -> Rule:
    text = f"its interval lies above {limit:g}"
    return Rule(text, f"could be {limit:g}", lambda it: it.low > limit, lambda it: it.high < limit)


def below(limit: float) -> Rule:
    text = f"its interval lies below {limit:g}"
    return Rule(text, f"could be {limit:g}", lambda it: it.high < limit, lambda it: it.low > limit)


def within(limit: float) -> Rule:
    return Rule(
        f"its interval lies between {-limit:g} and {limit:g}",
        f"could be larger than {limit:g}",
        lambda it: -limit < it.low and it.high < limit,
        lambda it: it.high < -limit or it.low > limit,
    )


STRONG = Rule(
    f"it is at least {_STRONG_R} and its interval lies above 0",
    f"is not clearly as high as {_STRONG_R}",
    lambda it: it.value >= _STRONG_R and it.low > 0,
    lambda it: it.high < _STRONG_R,
)
"""For a correlation that a paper calls strong, or a good prediction."""


class Measurement(NamedTuple):
    """A figure that we computed for a finding. If it has no rule, it is shown but not tested."""

    name: str
    estimate: Estimate
    rule: Rule | None = None
    refuted: str = "The data speak against it."
    """What the reader is told if the figure clearly goes against its rule."""


class Verdict(NamedTuple):
    """One finding of a paper, and whether it held in these data."""

    finding: str
    verdict: str
    """It is "held", "not held" or "not testable here"."""
    reason: str
    """Why it did not hold, or could not be tested. It is empty if it held."""
    paper: str
    """The paper's figure."""
    ours: dict[str, Estimate]
    """Our figures, by name, with their 95% intervals."""
    rule: str
    """What our figures had to do."""

    def figures(self) -> list[str]:
        """Return a line with the paper's figure, and a line with ours if we have any."""
        ours = "; ".join(f"{name} {format_cell(each)}" for name, each in self.ours.items())
        return [f"Paper: {self.paper}.", *([f"Here: {ours}."] if ours else [])]

    def as_dict(self) -> dict[str, Any]:
        """Return the verdict as plain values for JSON."""
        return self._asdict() | {"ours": {k: each.as_dict() for k, each in self.ours.items()}}


def judge(
    finding: str,
    paper: str,
    measured: Sequence[Measurement],
    needs: str,
    units: str = "unrelated scenes",
) -> Verdict:
    """Decide whether a finding held. It did if each figure meets its rule.

    `needs` says what the data must have for the figures, and `units` what the intervals resample.
    """
    ours = {it.name: it.estimate for it in measured if math.isfinite(it.estimate.value)}
    rule = " ".join(f"For “{it.name}”, {it.rule.text}." for it in measured if it.rule)
    return Verdict(finding, *_decide(measured, needs, units), paper, ours, rule)


def verdict_blocks(verdicts: Sequence[Verdict]) -> Iterator[Block]:
    """Yield the checklist of findings that opens a report, and the rules behind it."""
    if not verdicts:
        return
    passed = {HELD: True, NOT_HELD: False}
    yield Heading("The paper's findings")
    yield Checklist(
        [
            Item(passed.get(it.verdict), it.verdict, it.finding, it.reason, it.figures())
            for it in verdicts
        ]
    )
    rules = ResultTable(
        ("Finding", "Verdict", "It holds if"),
        [(it.finding, it.verdict, it.rule) for it in verdicts],
        "The rules are caromlab's, and not the authors'. Brackets hold 95% intervals. A finding "
        "that these data do not show may still be true.",
    )
    yield Details("How each finding is judged", [rules])


def _decide(measured: Sequence[Measurement], needs: str, units: str) -> tuple[str, str]:
    tested = [(it, it.rule) for it in measured if it.rule]
    sized = [
        (it, rule) for it, rule in tested if math.isfinite(it.estimate.value + it.estimate.low)
    ]
    if refuted := [it.refuted for it, rule in sized if rule.refutes(it.estimate)]:
        return NOT_HELD, " ".join(dict.fromkeys(refuted))
    if not all(math.isfinite(it.estimate.value) for it, _ in tested):
        return NOT_TESTABLE, f"It needs {needs}."
    if len(sized) < len(tested):
        return NOT_TESTABLE, f"It needs at least {MIN_GROUPS} {units}."
    if unclear := [
        f"“{it.name}” {rule.unclear}" for it, rule in sized if not rule.meets(it.estimate)
    ]:
        return NOT_HELD, f"These data do not show it, since {' and '.join(unclear)}."
    return HELD, ""
