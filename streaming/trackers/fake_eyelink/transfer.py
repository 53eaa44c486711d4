"""Copy a session's files from the fake EyeLink's folder, as from a host PC."""

import shutil
import sys
import time
from pathlib import Path

from caromlab.streaming.trackers.eyelink.transfer import exit_on_failure, receive


def fake_host_folder(recording: Path) -> Path:
    return recording.with_name(f"{recording.stem}-fake-host")


class FakeDisk:
    """The link as a transfer sees it, in another process than the session's."""

    def __init__(self, folder: Path, transfer: str) -> None:
        self._folder, self._transfer = folder, transfer

    def receiveDataFile(self, src: str, dest: str) -> int:  # noqa: N802
        if not (source := self._folder / src).is_file():
            raise RuntimeError("file not found")
        Path(dest).touch()
        if self._transfer == "hang":
            time.sleep(300)
        if self._transfer == "ok":
            shutil.copyfile(source, dest)
        return source.stat().st_size


if __name__ == "__main__":
    with exit_on_failure():
        receive(FakeDisk(Path(sys.argv[1]), sys.argv[2]), sys.argv[3])
