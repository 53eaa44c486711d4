import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from caromlab.services.cli.main import COMMANDS
from scripts import message_docs
from tests.fresh import run_fresh

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), ROOT / "CONTRIBUTING.md"]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


# The page on adding a task needs the example plug-in, whose own tests run it.
@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name != "add-a-task.md"], ids=name_of
)
def test_the_examples_run(page, tmp_path, request):
    if re.search("plinko2022|bumper2016|jtap2025|CAROMLAB_DATA", page.read_text(encoding="utf-8")):
        request.getfixturevalue("data")
    run_fresh("tests.docs_runner:run_page", page, folder=tmp_path)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_lead_somewhere(page):
    links = re.findall(
        r"\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8")
    )
    for file, anchor in links:
        target = page.parent / file if file else page
        assert target.is_file(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"({name_of(page)})" not in readme] == []


def test_the_citation_names_this_version():
    citation = (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert f"\nversion: {version('caromlab')}\n" in citation


def test_the_list_of_messages_is_current():
    assert message_docs.PAGE.read_text(encoding="utf-8") == message_docs.page()


@pytest.mark.parametrize("command", [name for group in COMMANDS.values() for name in group])
def test_every_command_has_help(cli, command):
    result = cli(command, "--help")
    assert result.code == 0
    assert f"caromlab {command}" in result.out


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from caromlab.services.cli.main import main, COMMANDS\n"
        "for group in COMMANDS.values():\n"
        "    for name in group: main([name, '--help'])\n"
        "sys.exit(str({'numba', 'scipy', 'polars', 'pygame', 'matplotlib'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.strip() == "set()"
