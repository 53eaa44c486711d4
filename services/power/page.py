"""A power analysis as a page."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from caromlab.services.pages.page import Block, Chart, Details, Heading, Notice, Text
from caromlab.services.power.result import PowerAnalysis

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def page_blocks(result: PowerAnalysis) -> Iterator[Block]:
    *powers, needed = result.tables
    yield Text(result.conclusion)
    yield from map(Notice, result.notes)
    yield from map(Text, result.description)
    for expected, table in zip(result.expected, powers, strict=True):
        yield Heading("Power" if len(powers) == 1 else f"When {expected.model} made the data")
        caption = "Bands are 95% Monte Carlo intervals. The dashed line is the target."
        yield from (Chart(partial(_curves, result, expected.model), caption), table)
    yield from (Heading("People needed"), needed)
    yield Details("Every design", list(result.power_tables(result.sizes)))
    yield Heading("Method")
    yield Text(
        f"{result.simulated:,} simulated people went through the whole study, and studies of each"
        " size were drawn from those who finished. Practice and catch trials are left out. Fewer"
        " trials are the first ones of each block and level, and more trials repeat the scenes. The"
        " intervals cover only the error of simulation, and not that of the model. Simulated people"
        " neither learn nor tire."
    )


def _curves(result: PowerAnalysis, model: str) -> list["Figure"]:
    from caromlab.services.power.chart import power_curves  # Only this needs Matplotlib.

    return power_curves(result, [it for it in result.designs if it.model == model])
