"""Write docs/reference/messages.md from the message types and their docstrings."""

import ast
import inspect
import itertools
import textwrap
from collections.abc import Iterator
from pathlib import Path

import msgspec
import msgspec.inspect as types

from caromlab.streaming.messages.base import TYPES, Message

PAGE = Path(__file__).parents[1] / "docs/reference/messages.md"
INTRODUCTION = """\
# Messages

This page lists the messages that pass between the parts of a live session, by topic. You need it
to write a client or to read a recording's raw messages. Every message also has the four fields
that [the protocol](protocol.md#messages) describes.

- A field in bold is required.
- Positions whose names end in `_px` are screen pixels from the top left. Other positions are in
  the scene's units.
- Times are in seconds, and a missing number is NaN.
- An action is the name of an option, a rating, or the x and y of a point. Plinko's options are
  `1`, `2` and `3`, and the bumper table's are `none`, `red` and `green`.
- A flip is the moment at which a frame goes to the screen.

A client that joins late first gets a snapshot, with the newest messages of these topics:
{snapshot}.

`scripts/message_docs.py` generates this page from the source code.
"""


def type_name(kind: types.Type, nested: dict[type, None]) -> str:
    match kind:
        case types.LiteralType():
            return " / ".join(f'`"{value}"`' for value in kind.values)
        case types.UnionType():
            return " or ".join(type_name(option, nested) for option in kind.types)
        case types.ListType() | types.VarTupleType():
            return f"list of {type_name(kind.item_type, nested)}"
        case types.TupleType():
            return f"[{', '.join(type_name(item, nested) for item in kind.item_types)}]"
        case types.DictType():
            return f"map of {type_name(kind.value_type, nested)}"
        case types.StructType():
            nested[kind.cls] = None
            return f"[{kind.cls.__name__}](#{kind.cls.__name__.lower()})"
    return type(kind).__name__.removesuffix("Type").lower().replace("none", "nil")


def field_groups(kind: type) -> Iterator[tuple[list[str], str]]:
    """A docstring describes all the fields since the one before it."""
    names: list[str] = []
    for node in ast.parse(inspect.getsource(kind)).body[0].body:
        if isinstance(node, ast.AnnAssign):
            names.append(node.target.id)
        elif isinstance(node, ast.Expr) and names:
            yield names, " ".join(node.value.value.split())
            names = []
    if names:
        yield names, ""


def section(title: str, kind: type[msgspec.Struct], nested: dict[type, None]) -> Iterator[str]:
    fields = {field.name: field for field in types.type_info(kind).fields}
    summary = " ".join(kind.__doc__.split())
    yield f"\n## {title}\n\n{summary}\n\n| Field | Type | Meaning |\n|---|---|---|"
    for names, meaning in field_groups(kind):
        shown = ", ".join(f"**`{n}`**" if fields[n].required else f"`{n}`" for n in names)
        kinds = (type_name(fields[name].type, nested) for name in names)
        yield f"| {shown} | {', '.join(k for k, _ in itertools.groupby(kinds))} | {meaning} |"


def page() -> str:
    nested: dict[type, None] = {}
    ours = {topic: kind for topic, kind in TYPES.items() if kind.__module__.startswith("caromlab.")}
    lines = [line for topic in sorted(ours) for line in section(f"`{topic}`", ours[topic], nested)]
    lines += [line for kind in list(nested) for line in section(kind.__name__, kind, nested)]
    kept = [t for t in sorted(ours) if ours[t].snapshot_key is not Message.snapshot_key]
    snapshot = textwrap.fill(", ".join(f"`{topic}`" for topic in kept), 99)
    return INTRODUCTION.format(snapshot=snapshot) + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
