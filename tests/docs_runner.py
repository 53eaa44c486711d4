"""Run the examples of one page of the docs, in order, in the current folder.

A block whose first line is a comment that names a file is saved as that file. Other `python`
blocks are executed, and so are the `caromlab` lines of `sh` blocks. Those of `console` blocks
need hardware, a second terminal or minutes, so they are only parsed.
"""

import os
import re
import shlex
import sys
from pathlib import Path

from caromlab.services.cli.main import build_app, main

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def commands(text, prompt):
    for line in text.replace("\\\n", " ").splitlines():
        if found := re.search(rf"^{prompt}(?:.*&& )?caromlab (.*)", line):
            words = [os.path.expandvars(word) for word in shlex.split(found[1], comments=True)]
            yield words[: words.index(">")] if ">" in words else words


def run_page(page):
    sys.path.insert(0, "")
    sys.stdout.reconfigure(errors="replace")  # Unlike a console, a Windows pipe lacks box lines.
    names = {"__name__": "__main__"}
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file := re.match(r"# ([\w-]+\.(?:py|toml|csv|json))\n", text):
            Path(file[1]).write_text(text if language == "python" else text[file.end() :])
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "sh":
            for words in commands(text, ""):
                assert main(words) == 0, f"failed: caromlab {shlex.join(words)}"
        elif language == "console":
            for words in commands(text, r"(?:\$ )?"):
                build_app().parse_args(words, exit_on_error=False)


if __name__ == "__main__":
    run_page(Path(sys.argv[1]))
