"""The power of each design, and what follows from it in words and tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from caromlab.agents.stats.bootstrap import Estimate
from caromlab.agents.stats.frames import Tabular
from caromlab.services.pages.html import blocks_html
from caromlab.services.pages.page import Formatted, ResultTable, Text, format_cell

if TYPE_CHECKING:
    import polars as pl

_ROWS = 9


class DesignPower(NamedTuple):
    """One design, for people who are drawn around one model."""

    model: str
    people: int
    trials: int
    power: Estimate
    wrong: float | None = None
    """With two models: how often the test picks the other one."""
    ranked_first: float | None = None
    """With two models: how often this one has the higher likelihood, significantly or not."""


class PeopleNeeded(NamedTuple):
    """The fewest people who reach the target with so many trials, or None if more are needed."""

    trials: int
    people: int | None
    low: int | None
    high: int | None


class ExpectedDifference(NamedTuple):
    """The true difference that the test should find, in the study as it is written."""

    model: str
    difference: Estimate
    sd: float
    """Between people."""
    means: dict[str, float]
    """The mean of the measure at each level."""
    rough_people: int | None
    """How many would reach the target, by the normal approximation, if there is a difference."""


@dataclass(frozen=True, repr=False)
class PowerAnalysis(Tabular):
    """What `power` gives."""

    study: str
    question: str
    test: str
    target: float
    trials: int
    """How many trials count in the study as it is written."""
    designs: list[DesignPower]
    expected: list[ExpectedDifference]
    simulated: int
    """How many people were simulated around each model."""
    dismissed: float
    """The share of them whom the study dismissed. Others took their places."""
    notes: list[str]

    @property
    def lengths(self) -> list[int]:
        """The numbers of trials that were tried."""
        return sorted({design.trials for design in self.designs})

    @property
    def sizes(self) -> list[int]:
        """The numbers of people that were tried."""
        return sorted({design.people for design in self.designs})

    @property
    def needed(self) -> list[PeopleNeeded]:
        """For each number of trials. With two models, the target must be reached for both."""
        return [
            PeopleNeeded(trials, *(self._fewest(trials, end) for end in ("value", "high", "low")))
            for trials in self.lengths
        ]

    @property
    def smallest(self) -> PeopleNeeded | None:
        """The design that reaches the target with the fewest trials in all."""
        reached = [each for each in self.needed if each.people]
        return min(reached, key=lambda it: ((it.people or 0) * it.trials, it.people), default=None)

    @property
    def conclusion(self) -> str:
        goal, most = f"{100 * self.target:g}% power", self.sizes[-1]
        if not (smallest := self.smallest):
            return f"No design with up to {most} people reaches {goal}."
        people = self._fewest(self.trials, "value") or f"more than {most}"
        return (
            f"With its {self.trials} trials, the study needs {people} people for {goal}. The "
            f"smallest design, which reaches that power with the fewest trials in total, has "
            f"{smallest.people} people with {smallest.trials} trials each."
        )

    @property
    def description(self) -> list[str]:
        """The question, the test and the expected difference, a paragraph each."""
        return [f"Question: {self.question}.", f"Test: {self.test}.", *map(_said, self.expected)]

    @property
    def tables(self) -> list[ResultTable]:
        """The power of some designs, and then the people that are needed."""
        rows = [(each.trials, _people(each, f"{self.sizes[-1] + 1}+")) for each in self.needed]
        caption = f"The people needed for {100 * self.target:g}% power, with Monte Carlo intervals."
        needed = ResultTable(("trials", "people"), rows, caption)
        return [*self.power_tables(self._some_sizes()), needed]

    def power_tables(self, sizes: Sequence[int]) -> Iterator[ResultTable]:
        """One for each model, with a row for each of these numbers of people."""
        for model, *_ in self.expected:
            own = {(it.people, it.trials): it for it in self.designs if it.model == model}
            caption = "Power, with 95% Monte Carlo intervals."
            columns = ["people", *(f"{trials} trials" for trials in self.lengths)]
            rows: list[list[object]] = [
                [n, *(_share(own[n, trials].power) for trials in self.lengths)] for n in sizes
            ]
            if len(self.expected) > 1:
                caption = (
                    f"How often the test picks {model} when it made the data, with 95% Monte Carlo "
                    f"intervals. The last two columns are for {self.trials} trials."
                )
                columns += ["picks the other", "ranked first"]
                for n, row in zip(sizes, rows, strict=True):
                    row += [Formatted(share, f"{share:.0%}") for share in own[n, self.trials][-2:]]
            yield ResultTable(columns, rows, caption)

    def to_frame(self) -> "pl.DataFrame":
        """A row for each `model`, `people` and `trials`, with `power`, `low` and `high`."""
        import polars as pl

        return pl.DataFrame(self.summary()["designs"])

    def summary(self) -> dict[str, Any]:
        """All of it, as plain values."""
        names = "study", "question", "test", "target", "trials", "simulated", "dismissed", "notes"
        return {name: getattr(self, name) for name in names} | {
            "conclusion": self.conclusion,
            "smallest": smallest._asdict() if (smallest := self.smallest) else None,
            "needed": [each._asdict() for each in self.needed],
            "expected": [_plain(each, "difference") for each in self.expected],
            "designs": [_plain(each, "power") for each in self.designs],
        }

    def __repr__(self) -> str:
        return f"<PowerAnalysis of {self.study}: {self.conclusion}>"

    def _repr_html_(self) -> str:
        texts = [*self.description, self.conclusion, *self.notes]
        return blocks_html([*map(Text, texts), *self.tables])

    def _fewest(self, trials: int, end: str) -> int | None:
        own = [design for design in self.designs if design.trials == trials]
        short = {design.people for design in own if getattr(design.power, end) < self.target}
        return min({design.people for design in own} - short, default=None)

    def _some_sizes(self) -> list[int]:
        """They are spread evenly, up to the first at which every design is nearly certain."""
        unsure = max((it.people for it in self.designs if it.power.value < 0.99), default=0)
        sizes = self.sizes[: sum(n <= unsure for n in self.sizes) + 1]
        places = {round(n * (len(sizes) - 1) / (_ROWS - 1)) for n in range(_ROWS)}
        needed = filter(None, [self._fewest(self.trials, "value")])
        return sorted({*(sizes[place] for place in places), *needed})


def _share(power: Estimate) -> Formatted:
    return Formatted(power, f"{power.value:.0%} [{100 * power.low:.0f}, {100 * power.high:.0f}]")


def _people(needed: PeopleNeeded, more: str) -> Formatted:
    _, people, low, high = needed
    text = f"{people or more}" + f" [{low}, {high or more}]" * bool(low)
    return Formatted({"value": people, "low": low, "high": high}, text)


def _said(expected: ExpectedDifference) -> str:
    means = "; ".join(f"{format_cell(mean)} for {name}" for name, mean in expected.means.items())
    return (
        f"People simulated from {expected.model} show a difference of "
        f"{format_cell(expected.difference)}, with an SD of {format_cell(expected.sd)} between "
        "people." + f" The means are {means}." * bool(means)
    )


def _plain(row: DesignPower | ExpectedDifference, name: str) -> dict[str, Any]:
    values = {key: value for key, value in row._asdict().items() if value is not None}
    estimate = values[name]
    return values | {name: estimate.value, "low": estimate.low, "high": estimate.high}
