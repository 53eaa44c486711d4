"""Quotation marks as people type them, such as the inch mark in 24" screen."""

import re

import polars as pl


class UnclosedQuoteError(ValueError):
    """A cell starts with a quotation mark, and nothing shows where it ends."""

    def __init__(self, line: int) -> None:
        self.line = line
        super().__init__("a quotation mark is not closed")


def quote_strictly(text: str, separator: str) -> str:
    """Rewrite CSV to RFC 4180. polars needs that: it would join the rows between stray marks."""
    ends = re.escape(separator) + r"\n"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{ends}]*)'
    if '"' not in text or pl.Series([text]).str.contains(rf"\A(?:{cell}[{ends}])*{cell}\z").item():
        return text

    def quoted(found: re.Match[str]) -> str:
        if found["quoted"]:
            return found["quoted"]
        if found[0].startswith('"') and found[0].count('"') == 1:
            raise UnclosedQuoteError(text.count("\n", 0, found.start()))
        return '"' + found[0].replace('"', '""') + '"'

    enclosed = rf' *+(?P<quoted>"(?:[^"]++|"")*+") *+(?![^{ends}])'
    stray = rf'[^"{ends}]*+"[^{ends}]*+'
    return re.sub(rf"(?<![^{ends}])(?:{enclosed}|{stray})", quoted, text)
