"""One page with all that is hard to print. The tests of each command check its own page."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from caromlab.agents.stats.bootstrap import Estimate
from caromlab.services.pages import panels
from caromlab.services.pages.html import write_page
from caromlab.services.pages.json_tables import json_tables
from caromlab.services.pages.names import width_em, wrap, wrap_all
from caromlab.services.pages.page import Chart, Code, Details, Formatted, Heading, ResultTable, Text
from caromlab.services.pages.style import series_style
from caromlab.services.pages.svg import join
from tests.conftest import need_program
from tests.pages import AWKWARD_NAMES, check_page, lost_in_print, pdf_text, squeezed


def awkward_panels():
    row, y = panels.named_rows(AWKWARD_NAMES, [AWKWARD_NAMES[2]])
    row[0].plot(-1e3 * y, y)
    series = {name: series_style(number) for number, name in enumerate(AWKWARD_NAMES)}
    return [*panels.figures_of(row), panels.legend(series)]


@pytest.fixture(scope="module")
def hard(tmp_path_factory):
    """The page's file and its blocks."""
    rng = np.random.default_rng(0)
    intervals = [
        [name, *(Estimate(x, x + rng.normal(size=9)) for x in rng.normal(0, 9, 11).tolist())]
        for name in AWKWARD_NAMES
    ]
    people = [[f"p{n}", *rng.normal(-90, 9, len(AWKWARD_NAMES)).tolist()] for n in range(60)]
    inner = Details("Inner", [ResultTable(["participant", *AWKWARD_NAMES], people)])
    blocks = [
        Heading("W" * 90),
        ResultTable(["agent", *(f"measure {n}" for n in range(11))], intervals, "Too wide."),
        Details("Outer", [Text("x" * 200), Code("trace " * 40), inner]),
        Chart(awkward_panels, "Names."),
    ]
    write_page(path := tmp_path_factory.mktemp("hard") / "page.html", "Hard", blocks)
    return path, blocks


def test_wide_tables_and_awkward_names_survive_paper_and_a_phone(hard, browser):
    labels = check_page(browser, hard[0], json_tables(hard[1]))
    assert [labels.count(squeezed(name)) for name in AWKWARD_NAMES] == [2, 2, 3, 2, 2, 2, 2, 2]


def test_chromiums_own_command_prints_it_all_on_a4(hard, browser, tmp_path):
    quiet = "gpu", "quic", "background-networking", "component-update", "sync"
    command = [need_program("chromium"), "--headless", "--no-first-run", "--no-pdf-header-footer"]
    command += [*(f"--disable-{name}" for name in quiet), f"--user-data-dir={tmp_path / 'user'}"]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command += [f"--print-to-pdf={tmp_path / 'a.pdf'}", hard[0].as_uri()]
    subprocess.run(command, capture_output=True, check=True)
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert b"/MediaBox [0 0 594.9" in pdf
    with browser.new_page() as page:
        page.goto(hard[0].as_uri())
        assert lost_in_print(page, pdf_text(pdf)) == []


def test_the_check_finds_what_clipped_tables_and_closed_sections_lose(hard, browser):
    faults = """.scroll { overflow-x: auto } td { padding-inline: 3em }
        details::details-content { content-visibility: hidden }"""
    with browser.new_page() as page:
        page.goto(hard[0].as_uri())
        page.add_style_tag(content=faults)
        lost = lost_in_print(page, pdf_text(page.pdf(format="A4")))
    assert "x" * 200 in lost
    assert "agentmeasure0measure1" in lost


def test_json_has_folded_tables_whole_numbers_and_every_column():
    row = [np.int64(3), Formatted(0.126, "13%"), Estimate(1.0, np.ones(2)), ""]
    blocks = [Heading("A"), Details("b", [ResultTable(["n", "n", "r", "note"], [row], "c")])]
    (table,) = json_tables(blocks)
    assert (table["section"], table["caption"]) == ("A / b", "c")
    interval = {"value": 1, "low": 1, "high": 1}
    assert table["rows"] == [{"n": 3, "n (2)": 0.126, "r": interval, "note": None}]
    assert type(table["rows"][0]["n"]) is int


def test_the_tables_of_a_page_need_no_matplotlib():
    pages = "leaderboard", "power.page", "reports.comparison", "pages.json_tables"
    code = f"import sys, {', '.join(f'caromlab.services.{name}' for name in pages)}"
    subprocess.run(
        [sys.executable, "-c", f"{code}; assert 'matplotlib' not in sys.modules"], check=True
    )


def test_panels_are_joined_into_one_figure_of_a_journals_width(hard):
    first, second = hard[1][-1].panels
    joined = ElementTree.fromstring(join([first, second, second]))
    assert joined.get("width") == "518.4pt"
    places = [each.get("transform") for each in joined]
    assert places == [f"translate({at})" for at in ("0 0", "259.2 0", f"0 {first.height_pt:g}")]


def test_no_two_of_many_series_look_alike():
    assert len({tuple(series_style(number).values()) for number in range(150)}) == 150


@given(st.text(st.characters(categories=("L", "N", "P", "S", "Zs")), max_size=120))
def test_wrapping_keeps_every_character_and_the_width(name):
    assert squeezed(wrap(name, 9)) == squeezed(name)
    assert max(map(width_em, wrap(name, 9).split("\n"))) <= 9


def test_wrapping_splits_no_number_and_keeps_names_apart():
    assert wrap("gain -0.19 at 1e-05", 3).split("\n") == ["gain", "-0.19", "at", "1e-05"]
    assert len(set(wrap_all([f"{'a' * 99}{n}{'b' * 99}" for n in range(3)], 9))) == 3
