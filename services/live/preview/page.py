"""The preview as a page."""

import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import PIL.Image

from caromlab.envs.canvas import Canvas
from caromlab.envs.errors import count_of
from caromlab.envs.graphics.picture import Picture
from caromlab.envs.labels import label_text
from caromlab.envs.task import get_task
from caromlab.services.live.preview.people import PersonPreview
from caromlab.services.live.preview.screens import ScreenPicture
from caromlab.services.pages.page import (
    Block,
    Details,
    Formatted,
    Gallery,
    Heading,
    Notice,
    ResultTable,
    Text,
)
from caromlab.services.rig.study.steps import PlacedTrial

_THUMBNAIL_PX = 240
_MOST_SCENES, _MOST_ROWS = 1000, 20_000
"""Beyond these, the page would be too large to open. The JSON has every trial."""


def overview(people: Sequence[PersonPreview], balance: Mapping[str, Any]) -> list[ResultTable]:
    """The people, and then the balance."""
    columns = "participant", "group", "keys", "blocks", "practice", "trials", "minutes"
    rows = [
        (
            *(c.setup.participant, c.setup.group, " ".join(map("=".join, c.setup.keys.items()))),
            *(", ".join(c.blocks), len(c.plan.practice), len(c.plan.trials)),
            Formatted(c.minutes, f"{c.minutes:.1f}"),
        )
        for c in people
    ]
    used = [n for n in range(len(columns)) if any(row[n] != "" for row in rows)]
    first = ResultTable([columns[n] for n in used], [[row[n] for n in used] for row in rows])
    return [first, *(table for table in _balance_tables(balance) if table.rows)]


def page_blocks(
    people: Sequence[PersonPreview], balance: Mapping[str, Any], screens: Sequence[ScreenPicture]
) -> Iterator[Block]:
    tables = overview(people, balance)
    yield Heading("People")
    yield tables[0]
    yield Text(
        "The minutes are an estimate, without calibration. They are for someone who passes every"
        " check at once, and who makes no mistake in practice."
    )
    if people[0].plan.study.adapts:
        yield Notice("This study follows the responses, so real people will get other trials.")
    yield Heading("Balance")
    yield from tables[1:]
    yield Heading("Screens")
    yield Text(
        "These are all the pages and questions, and one trial of each kind, with the first"
        " person's keys. A simulated person looks and responds, and no live model runs."
    )
    yield Gallery([(s.png, ": ".join(filter(None, [s.phase, s.about]))) for s in screens])
    yield Heading("Scenes")
    yield from _scenes(people)
    yield Heading("Each person's trials")
    shown = people[: max(1, _MOST_ROWS // max(1, len(people[0].plan.steps)))]
    yield from (Details(person.setup.participant, [_trial_table(person)]) for person in shown)
    if len(shown) < len(people):
        others = count_of(len(people) - len(shown), "other person", "other people")
        yield Text(f"The trials of {others} are in the JSON.")


def _balance_tables(balance: Mapping[str, Any]) -> Iterator[ResultTable]:
    places = balance["places"] if len(balance["places"]) > 1 else {}
    yield ResultTable(("group", "people"), list(balance["groups"].items()))
    yield ResultTable(("keys", "people"), list(balance["keys"].items()))
    yield ResultTable(
        ("block", *(f"place {n + 1}" for n in range(len(places)))),
        [(block, *counts) for block, counts in places.items()],
        "How many people get each block first, second and so on.",
    )
    yield ResultTable(
        ("label", "value", "trials"),
        [(name, *pair) for name, counts in balance["trials"].items() for pair in counts.items()],
        "The number of trials over all these people, without practice.",
    )


def _trial_table(person: PersonPreview) -> ResultTable:
    trials = [step for step in person.plan.steps if isinstance(step, PlacedTrial)][:_MOST_ROWS]
    shared = person.plan.study.labels(person.plan.participant)
    names = list(dict.fromkeys(name for t in trials for name in t.labels if name not in shared))
    rows = [
        (
            *(t.position or "practice", t.block, t.scene.name, _label(t.swapped)),
            *(_label(t.labels.get(name, "")) for name in names),
        )
        for t in trials
    ]
    return ResultTable(("position", "block", "scene", "swapped", *names), rows)


def _label(value: Any) -> Formatted:
    return Formatted(value, label_text(value))


def _scenes(people: Sequence[PersonPreview]) -> Iterator[Block]:
    """Each scene as its trials begin, block by block."""
    trials = [trial for person in people for trial in person.plan.practice + person.plan.trials]
    distinct = list({(t.block, t.scene.name, t.condition): t for t in trials}.values())
    task, shown = get_task(people[0].plan.study.task), distinct[:_MOST_SCENES]
    for block in dict.fromkeys(trial.block for trial in shown):
        own = sorted((t for t in shown if t.block == block), key=lambda t: t.scene.name)
        pictures = ((_thumbnail(task.stimulus(t.scene, t.condition)), t.scene.name) for t in own)
        yield Details(
            f"{block or 'trials'}: {count_of(len(own), 'scene')}", [Gallery(pictures, small=True)]
        )
    if len(shown) < len(distinct):
        yield Text(f"This page leaves out {count_of(len(distinct) - len(shown), 'more scene')}.")


def _thumbnail(picture: Picture) -> bytes:
    image = PIL.Image.fromarray(Canvas(picture, _THUMBNAIL_PX).frame(picture.ball_at))
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()
