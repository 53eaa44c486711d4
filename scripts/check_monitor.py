"""Time how long the monitor takes to tell of a process that is killed or stopped in a demo.

It needs the `test` extra, Chromium, and SIGSTOP. Options that it does not know go to `demo`.
The time runs from the signal until the page's notices hold the words.
"""

import argparse
import re
import shutil
import signal
import tempfile
import time
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright
from support import running_demo

from caromlab.streaming.messages.system import Note
from caromlab.streaming.recording import Recording

PATIENCE_MS = 600_000
WORDS = {"hub": "session does not answer|hub stopped", "monitor": "monitor has not answered"}


def pids(path: Path) -> dict[str, int]:
    with Recording(path) as recording:
        started = (note.data for note in recording.read(Note) if note.kind == "process")
        return {about["worker"]: about["pid"] for about in started}


def wait_until_well(page: Page) -> None:
    """Dismiss what is over, until a trial runs with no red notice."""
    page.wait_for_function(
        """() => {
          document.querySelectorAll("#alarms button").forEach((button) => button.click());
          return !document.querySelector("#notices .alarm:not([hidden]), .frozen")
            && document.getElementById("phase").textContent === "stimulus";
        }""",
        timeout=PATIENCE_MS,
    )


def time_fault(page: Page, name: str, pid: int, sent: signal.Signals, shots: Path | None) -> float:
    words = re.compile(WORDS.get(name, f"{name} (stopped|does not answer)"))
    process, start = psutil.Process(pid), time.perf_counter()
    process.send_signal(sent)
    while not words.search(page.inner_text("#notices")):
        if time.perf_counter() - start > PATIENCE_MS / 1000:
            raise TimeoutError(f"the page never told of {name}")
        time.sleep(0.02)
    delay_s = time.perf_counter() - start
    if shots:
        page.screenshot(path=shots / f"{name}-{sent.name}.png")
    if sent == signal.SIGSTOP:
        process.resume()
    return delay_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shots", type=Path, help="a folder for a picture of each fault")
    options, demo_options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "demo.sqlite")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1024, "height": 768}, bypass_csp=True)
        with running_demo(*demo_options, "--trials", 100, "--out", path) as url:
            page.goto(url)
            wait_until_well(page)
            model = next(name for name in pids(path) if name.startswith("model "))
            for sent in (signal.SIGSTOP, signal.SIGKILL):
                for name in (model, "gaze", "experiment", "hub", "monitor"):
                    pid = pids(path)[name]
                    wait_until_well(page)
                    delay_s = time_fault(page, name, pid, sent, options.shots)
                    print(f"{sent.name} {name}: {delay_s:.2f} s", flush=True)


if __name__ == "__main__":
    main()
