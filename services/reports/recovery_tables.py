"""Parameter recovery and model recovery, each as a JSON document and as tables."""

import math
from collections.abc import Sequence

import numpy as np

from caromlab.agents.fitting.each_person import LEAST_RELIABILITY
from caromlab.agents.fitting.recovery import ModelRecovery, Recovery
from caromlab.agents.stats.measures import pearson
from caromlab.services.pages.page import ResultTable
from caromlab.services.reports.fit_tables import Described, name_all


def describe_recovery(samples: Sequence[Recovery]) -> Described:
    """Describe a check of parameter recovery, as a JSON document and as tables.

    If each person was fitted, the correlations are taken over all simulated people.
    """
    people = [person for sample in samples for person in sample.people]
    r, names = _correlations(people or samples), list(samples[0].true)
    rows: list[list[object]] = [
        [str(number), *(f"{each.true[key]:.4g}, {each.fitted[key]:.4g}" for key in names)]
        for number, each in enumerate(samples, 1)
    ]
    rows.append(["r over people" if people else "r", *map(r.get, names)])
    coverage = {"studies": _coverage(samples), "people": _coverage(people)}
    rows += [[f"coverage, {who}", *map(it.get, names)] for who, it in coverage.items() if it]
    lines = ["True and fitted values for each simulated study, and their correlation."]
    if coverage["studies"]:
        lines.append("Coverage is the share of the 95% intervals that hold the true value.")
    if poor := [key for key, each in r.items() if each < math.sqrt(LEAST_RELIABILITY)]:
        lines.append(f"This design cannot identify: {name_all(poor)}.")
    plain = [it._asdict() | {"people": [each._asdict() for each in it.people]} for it in samples]
    document = {"samples": plain, "r": r, "coverage": coverage, "unidentified": poor}
    return document, [ResultTable(["study", *names], rows, "\n".join(lines))]


def describe_model_recovery(found: ModelRecovery) -> Described:
    tables = [
        ResultTable(
            [f"{who} made by", *next(iter(counts.values()))],
            [[name, *row.values()] for name, row in counts.items()],
            f"For how many simulated {who} each model had the highest held-out log likelihood.",
        )
        for who, counts in found._asdict().items()
        if any(any(row.values()) for row in counts.values())
    ]
    return found._asdict(), tables


def _correlations(cases: Sequence[Recovery]) -> dict[str, float]:
    if len(cases) < 3:
        return dict.fromkeys(cases[0].true, math.nan)
    return {
        key: pearson([each.true[key] for each in cases], [each.fitted[key] for each in cases])
        for key in cases[0].true
    }


def _coverage(cases: Sequence[Recovery]) -> dict[str, float]:
    return {
        key: float(
            np.mean([it.intervals[key][0] <= it.true[key] <= it.intervals[key][1] for it in cases])
        )
        for key in (cases[0].intervals if cases else ())
    }
