"""Write blocks as one self-contained HTML page, for screens, phones and paper."""

import base64
import os
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from caromlab.services.pages.columns import parts
from caromlab.services.pages.page import Block


def write_page(
    path: str | os.PathLike[str], title: str, blocks: Iterable[Block], subtitle: str = ""
) -> None:
    """Write a page that needs no other file, no script and no network. All text is escaped."""
    page = _template().render(
        title=title, subtitle=subtitle, blocks=list(blocks), version=version("caromlab")
    )
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(page, encoding="utf-8")


def blocks_html(blocks: Iterable[Block]) -> str:
    """Return the HTML of some blocks without a page around them, for a notebook."""
    module: Any = _template().module
    return str(module.show(list(blocks)))


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"parts": parts, "kind": _kind, "base64": _base64}
    return environment.get_template("page.html")


def _kind(block: Block) -> str:
    return type(block).__name__


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
