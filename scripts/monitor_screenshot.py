"""Take the README's picture of the monitor, from a real demo on generated scenes.

It needs the `test` extra and Chromium. Options that it does not know go to `caromlab demo`.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 600_000


def photograph(url: str, trial: int, after_s: int, out: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1600, "height": 900})
        page.goto(url)
        expect(page.locator("#trial")).to_contain_text(f"{trial} of", timeout=PATIENCE_MS)
        late_enough = re.compile(rf"^[{after_s}-9]\.")
        page.locator("#clock", has_text=late_enough).wait_for(timeout=PATIENCE_MS)
        page.screenshot(path=out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path(__file__).parents[1] / "docs/images/monitor.png"
    )
    parser.add_argument("--trial", type=int, default=12, help="the first trial that may be taken")
    parser.add_argument("--after-s", type=int, default=2, help="how far into a trial, 0 to 9")
    options, demo_options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "caromlab.services", "demo", "--headless", *demo_options]
        command += ["--trials", str(options.trial + 8), "--out", f"{folder}/demo.sqlite"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
            try:
                url = next(line.split()[1] for line in demo.stdout or () if "http://" in line)
                photograph(url, options.trial, options.after_s, options.out)
            finally:
                demo.terminate()
                demo.communicate()
    print(f"Wrote {options.out}")


if __name__ == "__main__":
    main()
