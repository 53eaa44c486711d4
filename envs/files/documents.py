"""Read the JSON files that users store, and check their format version."""

import json
from pathlib import Path
from typing import Any

from caromlab.envs.errors import InputError
from caromlab.envs.files.text import decode_text
from caromlab.envs.task import Document

MAX_FILE_BYTES = 16 * 2**20


def read_document(file: Path, kind: str, max_bytes: int = MAX_FILE_BYTES) -> Document:
    """The one JSON object in a file. `kind`, such as "scene", is for messages."""
    if file.stat().st_size > max_bytes:
        raise InputError(f"larger than the {max_bytes // 2**20} MiB that a {kind} may have")
    text = decode_text(file.read_bytes())
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise InputError(f"nested too deeply to be a {kind}") from None
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None
    if not isinstance(document, dict):
        raise InputError(f"not a {kind}: a {kind} file holds one JSON object")
    return document


def check_version(version: object, kind: str, newest: int) -> None:
    """Refuse a format version that this release cannot read."""
    if type(version) is not int or version < 1:
        raise InputError(f"'version' must be {newest}, not {version!r}")
    if version > newest:
        raise InputError(
            f"{kind} format {version} is newer than this caromlab reads ({newest}); upgrade"
        )


def _without_repeats(pairs: list[tuple[str, Any]]) -> Document:
    document: Document = {}
    for key, value in pairs:
        if document.setdefault(key, value) is not value and document[key] != value:
            raise ValueError(f"the key {key!r} stands twice, with different values")
    return document
