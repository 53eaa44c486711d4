"""Fuzz the ASC reader and the replay of what it accepts. It needs `pip install atheris`.

    python scripts/fuzz_asc.py -max_total_time=60 [CORPUS_FOLDER]

Any input must give samples in order of time, or a StreamingError of one line. Arguments are
libFuzzer's. Keep each finding as a case in tests/streaming/gaze/test_files.py.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["caromlab"]):
    from caromlab.streaming.errors import StreamingError
    from caromlab.streaming.gaze.files import gaze_info, read_gaze
    from caromlab.streaming.gaze.replay import FileFeed

SEED = """** A header
MSG\t90 -3 DISPLAY_COORDS 0 0 1023 767
START\t1000 \tLEFT\tRIGHT\tSAMPLES\tEVENTS
PRESCALER\t1
EVENTS\tGAZE\tLEFT\tRIGHT\tRATE\t2000.00
SAMPLES\tGAZE\tLEFT\tRIGHT\tRATE\t2000.00
1000\t  1.5\t  2.5\t 3.0\t   .\t   .\t  0.0\t.....
1001\t  1e5\t  -2.5\t 3.0\t  4.0\t  5.0\t  6.0\t.....
  1001\t  1,5\t  inf\t 3.0\t  nan\t  5.0\t  6.0\t.....
EFIX L 1000\t1001\t2\t1.5\t2.5\t3
ESACC R 1000\t1001\t2\t.\t.\t4.0\t5.0\t0.1\t40
EBLINK R 1000\t1000\t1
END\t1002
START\t2000 \tLEFT\tSAMPLES
SAMPLES\tGAZE\tLEFT\tRATE\t500.00
2000\t  1.5\t  2.5\t 3.0\t...
"""


def check(content: bytes, path: Path) -> None:
    path.write_bytes(content)
    try:
        time_s = read_gaze(path).samples["time_s"]
        assert (np.diff(time_s) >= 0).all()
        assert gaze_info(path).samples == len(time_s)
        rows, _ = FileFeed(str(path), (800, 600)).until(0.01, 0.0)
        assert rows == sorted(rows, key=lambda row: row[0])
    except StreamingError as error:
        if "\n" in str(error):
            raise


if __name__ == "__main__":
    warnings.simplefilter("error")
    with tempfile.TemporaryDirectory() as folder:
        (corpus := Path(folder, "corpus")).mkdir()
        (corpus / "seed").write_text(SEED)
        atheris.Setup([*sys.argv, str(corpus)], lambda data: check(data, Path(folder, "a.asc")))
        atheris.Fuzz()
