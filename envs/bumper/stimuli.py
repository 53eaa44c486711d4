"""The default stimuli: 370 random tables and 30 special ones, as many as in the paper."""

import functools
from typing import Any

import msgspec

from caromlab.envs.bumper.generator import generate
from caromlab.envs.bumper.table import Table
from caromlab.envs.draws import fingerprint

_SEED = 2013

# The paper says only that its special tables were "extreme scenarios", five of them qualitative.
_KINDS: dict[str, tuple[int, dict[str, Any]]] = {
    "random": (370, {}),
    "direct": (5, {"max_bounces": 0}),
    "empty": (5, {"min_walls": 0, "max_walls": 0, "min_bounces": 3}),
    "cluttered": (5, {"min_walls": 10, "max_walls": 10}),
    "rattling": (5, {"min_bounces": 20}),
    "long": (5, {"min_duration_s": 9.7, "max_bounces": 6}),
    "qualitative": (5, {"qualitative": True, "max_walls": 2, "min_duration_s": 6.0}),
}


def default_tables() -> list[Table]:
    """The 400 tables, each named for its kind, in an order that says nothing about the answers."""
    return list(_default_tables())


@functools.cache
def _default_tables() -> tuple[Table, ...]:
    tables: list[Table] = []
    for kind, (count, options) in _KINDS.items():
        made = generate(count, _SEED, first=len(tables), **options)
        tables += [
            msgspec.structs.replace(table, name=f"{kind}_{number}")
            for number, table in enumerate(made, 1)
        ]
    return tuple(sorted(tables, key=lambda table: fingerprint([table.ball.x, table.ball.y])))
