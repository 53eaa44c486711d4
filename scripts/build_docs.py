"""Build the manual into a site in build/site, and fail on any warning. It needs the `docs` extra.

The site is made from a copy of the pages in build/manual. The README becomes the home page, and
any other file of the project that a page links to becomes a page too. The references of the
commands and of the Python names are generated from the installed caromlab.
"""

import inspect
import json
import posixpath
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from importlib.metadata import entry_points
from pathlib import Path
from typing import get_args, get_origin

import caromlab
from caromlab.services.cli.main import build_app

ROOT = Path(__file__).parents[1]
MANUAL = ROOT / "build/manual"
LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#\s]+")
PICTURES = (".png", ".gif", ".svg")


def place_in_site(file: str) -> str:
    """Where a file of the project goes. Both paths are relative, with forward slashes."""
    if file == "README.md":
        return "index.md"
    if file.startswith("docs/"):
        return file.removeprefix("docs/")
    return f"project/{file.removesuffix('.md')}.md"


def read(file: str) -> str:
    return (ROOT / file).read_text(encoding="utf-8")


def write(place: str, text: str) -> None:
    (MANUAL / place).write_text(text, encoding="utf-8")


def prose(file: str) -> str:
    """A page as it is, or a notebook as a page."""
    if file.endswith(".md"):
        return read(file)
    cells = [
        (cell["cell_type"], "".join(cell["source"])) for cell in json.loads(read(file))["cells"]
    ]
    return "\n\n".join(f"```py\n{text}\n```" if kind == "code" else text for kind, text in cells)


def copy(file: str) -> list[str]:
    """Put a file into the manual, and return the files that it links to."""
    place = place_in_site(file)
    (MANUAL / place).parent.mkdir(parents=True, exist_ok=True)
    linked = []

    def relink(link: re.Match[str]) -> str:
        linked.append(posixpath.normpath(posixpath.join(posixpath.dirname(file), link[0])))
        return posixpath.relpath(place_in_site(linked[-1]), posixpath.dirname(place))

    if file.endswith(PICTURES):
        shutil.copy(ROOT / file, MANUAL / place)
    elif file.endswith((".md", ".ipynb")):
        write(place, LINK.sub(relink, prose(file)))
    else:
        write(place, f"# `{file}`\n\n````{Path(file).suffix[1:] or 'text'}\n{read(file)}````\n")
    return linked


def menu() -> str:
    """The site's menu, from the README's tables of pages."""
    lines = ["- [Home](index.md)", "- [Tutorial](tutorial.md)"]
    for line in read("README.md").partition("\n## Documentation\n")[2].splitlines():
        if line.startswith("### "):
            lines.append(f"- {line[4:]}")
        elif row := re.match(r"\| (.+?) \| (\[.+) \|", line):
            lines.append(f"    - {row[1]}")
            pages = re.findall(r"\[(.+?)\]\((.+?)\)", row[2])
            lines += [f"        - [{title}]({place_in_site(file)})" for title, file in pages]
    lines += ["- [Commands](commands.md)", "- [Python API](api.md)"]
    return "\n".join(lines) + "\n"


def commands_page() -> str:
    """The help of every command, after the list of commands by topic."""
    text = build_app().generate_docs()
    opening = "# Commands\n\n`caromlab COMMAND --help` prints the same text as this page."
    return f"{opening}\n\n{text[text.index('**') :]}"


def api_groups() -> Iterator[tuple[str, Iterable[str]]]:
    """The public names in the groups of the Python guide, and the classes that they lead to."""
    guide = read("docs/guides/python.md")
    for title, names in re.findall(r"^\| (.+?) \| (`.+?) \|", guide, re.MULTILINE):
        yield title, [f"caromlab.{name}" for name in re.findall(r"`(\w+)`", names)]
    yield (
        "Environments",
        [f"{env.module}.{env.attr}" for env in entry_points(group="caromlab.envs")],
    )
    public = [getattr(caromlab, name) for name in caromlab.__all__]
    hints = [each.__annotations__["return"] for each in public if inspect.isfunction(each)]
    returned = [get_origin(each) or each for hint in hints for each in get_args(hint) or [hint]]
    classes = [each for each in returned if inspect.isclass(each) and each not in public]
    paths = {f"{each.__module__}.{each.__name__}" for each in classes}
    yield "What the functions return", sorted(p for p in paths if p.startswith("caromlab."))


def api_page() -> str:
    lines = ["# Python API", "The examples assume `import caromlab as cl`."]
    for title, paths in api_groups():
        lines += [f"## {title}", *(f"::: {path}" for path in paths)]
    return "\n\n".join(lines) + "\n"


def main() -> int:
    shutil.rmtree(MANUAL, ignore_errors=True)
    files = ["README.md"]  # It links to every page.
    for file in files:
        files += sorted(set(copy(file)) - set(files))
    write("commands.md", commands_page())
    write("api.md", api_page())
    write("SUMMARY.md", menu())
    build = [sys.executable, "-m", "zensical", "build", "--strict", "--clean"]
    built = subprocess.run(build, cwd=ROOT, stderr=subprocess.PIPE, encoding="utf-8")
    print(built.stderr, end="", file=sys.stderr)
    # The strict mode misses a faulty docstring, of which griffe only warns.
    return built.returncode or int("griffe:" in built.stderr)


if __name__ == "__main__":
    sys.exit(main())
