"""What must hold of every HTML page: on paper, on a phone, and in `--json`."""

import json
import re
import subprocess
from collections import Counter

from tests.conftest import need_program

PHONE, A4_TEXT_PX = {"width": 390, "height": 844}, 703
AWKWARD_NAMES = [
    "_private",
    "$5 or $\\beta$",
    "物理シミュレーション模型・雑音あり・第二版（長い名前）",  # noqa: RUF001
    *(f"my_laboratory.models.simulation_{n}.second_version:NoisySimulatorWithMemory" for n in "ab"),
    *(f"lag -0.{n}9" for n in range(3)),
]
NUMBER = re.compile(r"[-+]?\d[\d.,]*\d|[-+]?\d")

_ROWS = "[...document.querySelectorAll('tr')].map(row => [...row.cells].map(c => c.textContent))"
_PROSE = """[...document.querySelectorAll('h1, h2, p, summary, figcaption, pre, li b, li small')]
    .map(each => each.textContent)"""
_UNFOLD = "document.querySelectorAll('details').forEach(each => each.open = true)"
_TOO_WIDE = """[...document.querySelectorAll('html, body *')]
    .filter(each => each.clientWidth && each.scrollWidth > each.clientWidth + 1)
    .map(each => ({
        tag: each.tagName,
        text: each.textContent.trim().slice(0, 60),
        cue: getComputedStyle(each).overflowX == 'auto' && each.querySelector('.cue')?.offsetHeight,
    }))"""
_CUES = "[...document.querySelectorAll('.cue')].filter(each => each.offsetHeight).length"
# Each chart is laid out again inside the page, at the size of its image, to measure its labels.
_LABELS = """[...document.querySelectorAll('img[src^="data:image/svg"]')].flatMap(image => {
    const bytes = Uint8Array.from(atob(image.src.split(',')[1]), c => c.charCodeAt(0));
    const file = new DOMParser().parseFromString(new TextDecoder().decode(bytes), 'image/svg+xml');
    const svg = file.documentElement, shown = image.getBoundingClientRect();
    svg.querySelectorAll('path, use, image, style').forEach(each => each.remove());
    Object.assign(svg.style, {width: `${shown.width}px`, height: `${shown.height}px`});
    const frame = document.body.appendChild(svg).getBoundingClientRect();
    const labels = [...svg.querySelectorAll('text')].map(text => {
        const box = text.getBoundingClientRect(), scale = text.getScreenCTM();
        return {
            text: text.textContent,
            px: parseFloat(getComputedStyle(text).fontSize) * Math.hypot(scale.a, scale.b),
            cut: Math.max(frame.left - box.left, box.right - frame.right,
                          frame.top - box.top, box.bottom - frame.bottom),
        };
    });
    svg.remove();
    return labels;
})"""


def squeezed(text):
    return "".join(text.split())


def pdf_text(pdf):
    """The text that lies on the paper, in the order in which it was drawn."""
    command = need_program("pdftotext"), "-raw", "-enc", "UTF-8", "-", "-"
    return subprocess.run(command, input=pdf, capture_output=True, check=True).stdout.decode()


def lost_in_print(page, text):
    """The rows and paragraphs that the printed text lacks, and the numbers that it splits."""
    rows, whole = page.evaluate(_ROWS), squeezed(text)
    wanted = Counter(squeezed("".join(row)) for row in rows)
    numbers = {number for row in rows for cell in row for number in NUMBER.findall(cell[:30])}
    return [
        *(row for row, count in wanted.items() if whole.count(row) < count),
        *(each for each in page.evaluate(_PROSE) if squeezed(each) not in whole),
        *(number for number in numbers if number not in text),
    ]


def check_page(browser, path, tables=None):
    """Check a page against the `tables` of its command's JSON. Give the text of its charts."""
    with browser.new_page(viewport=PHONE) as page:
        page.goto(path.resolve().as_uri())
        assert lost_in_print(page, pdf_text(page.pdf(format="A4"))) == []
        if tables is not None:
            _check_json(page, tables)
        page.evaluate(_UNFOLD)
        labels = _check_phone(page)
        page.emulate_media(media="print")
        page.set_viewport_size({"width": A4_TEXT_PX, "height": 1000})
        assert page.evaluate(_TOO_WIDE) == []  # Chromium would shrink the print to fit.
    return squeezed("".join(label["text"] for label in labels))


def _check_phone(page):
    scrolling = page.evaluate(_TOO_WIDE)
    assert [each for each in scrolling if not each["cue"]] == []
    assert page.evaluate(_CUES) == len(scrolling)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
    labels = page.evaluate(_LABELS)
    assert [label for label in labels if label["px"] < 10 or label["cut"] > 2] == []
    return labels


def _check_json(page, tables):
    figures = page.evaluate("""[...document.querySelectorAll('figure:has(table)')].map(figure =>
        [...figure.querySelectorAll('table')].flatMap(part => [...part.rows[0].cells].map(
            (_, at) => [...part.rows].map(row => row.cells[at].textContent))))""")
    assert len(figures) == len(tables)
    for shown, table in zip(figures, tables, strict=True):
        columns = {heading: cells for heading, *cells in shown}
        assert list(columns) == table["columns"]
        for heading, cells in columns.items():
            for cell, row in zip(cells, table["rows"], strict=True):
                assert _agree(cell, row[heading]), (heading, cell, row[heading])


def _agree(cell, value):
    """A cell that starts with a measurement is a number in JSON, and the same one."""
    value = next(iter(value.values())) if isinstance(value, dict) else value
    if value is None:
        return re.fullmatch(r"\N{EN DASH}?|\(none\)|\d+\+.*", cell)
    if isinstance(value, bool):
        return cell == json.dumps(value)
    if isinstance(value, str):
        return cell in (value, "") and not re.match(r"-?\d+(\.\d+\b|%| \[)", cell)
    digits, unit = re.match(r"(-?[\d.]+(?:e-\d+)?)(%?)", cell).groups()
    step = 10.0 ** -len(digits.partition(".")[2])
    return abs(float(digits) - value * (100 if unit else 1)) <= 0.51 * step
