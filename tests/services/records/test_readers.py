from functools import partial

from msgspec.structs import replace
from polars.testing import assert_frame_equal

from caromlab.envs.errors import InputError
from caromlab.services.records import readers
from caromlab.services.records.summary import summarise
from tests.recordings import record
from tests.services.records.small_study import PLAIN, shown


def test_several_processes_read_what_one_does(study, tmp_path, monkeypatch):
    namesake = shown(1, "plain", "red", 0.2, table=replace(PLAIN, width=1001))
    other = record(tmp_path / "other.sqlite", namesake)
    (broken := tmp_path / "broken.sqlite").write_text("not a database")
    files = [min(study.rglob("*.sqlite")), other]
    naming = readers.SharedNames(files)
    alone = [summarise(file, naming) for file in files]
    monkeypatch.setattr(readers, "_BYTES_A_PROCESS", 1)
    monkeypatch.setattr(readers, "usable_cores", lambda: 2)
    read = partial(summarise, naming=readers.settled_naming(files))
    error, *together = readers.read_each(read, [broken, *files])
    assert isinstance(error, InputError)
    assert str(error).startswith(f"{broken}: ")
    assert together[1].trials["scene"].item().startswith("straight~")
    for one, another in zip(alone, together, strict=True):
        assert_frame_equal(one.trials, another.trials)
        assert one.audit == another.audit
        assert one.session.task is another.session.task
