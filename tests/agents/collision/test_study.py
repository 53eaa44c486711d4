"""The public study, and its download from a server of the test's own."""

import hashlib
import io
import json
import zlib

import numpy as np
import pytest
from scipy.io import loadmat, savemat

import caromlab as cl
from caromlab.agents.collision.study_files import read_person
from caromlab.agents.data import download, studies
from caromlab.envs.collision import clip_facts, clip_paths, simulate_paths
from caromlab.envs.collision.clip import KINDS, B
from caromlab.envs.collision.paths import goes_through
from caromlab.services.pages.json_tables import json_tables
from tests.agents.data.test_download import origin  # noqa: F401
from tests.pages import check_page
from tests.studies import study

NAME, SECRETS = "collision2017", ("Planted Surname", "eighty-seven", "planted-gender")
REPOSITORY = "/tobiasgerstenberg/eye_tracking_causality/87e9dcb57509a4f53e6fa5fc8c468888ee014b97"
PERSON = "mat/causality_7.mat"
PERSON_URL = f"{REPOSITORY}/data/raw/{PERSON}"


def person_file(clips=20):
    """Laid out as at the origin, with details planted in every place that could hold them."""
    gaze = np.empty((clips, 2), object)
    for clip, viewing in np.ndindex(gaze.shape):
        gaze[clip, viewing] = np.tile([112.0 + clip, 209 + viewing, 0, 1, 0], (303, 1))
        gaze[clip, viewing][5, 1] = 900
    shown = np.arange(20, 0, -1)
    data = {"movie": shown, "rating": 212 + 30.0 * shown, "outcome": shown % 2}
    data |= dict(zip(("name", "age", "gender"), SECRETS, strict=True), participant=SECRETS[0])
    savemat(file := io.BytesIO(), {"a": gaze, "data": data, "notes": SECRETS[0]})
    return SECRETS[0].encode().ljust(116) + file.getvalue()[116:]


@pytest.fixture
def publish(origin, monkeypatch):  # noqa: F811
    """Makes one person's file the whole study, with the checksum of `published`."""

    def run(published, served=None):
        sums = {PERSON: hashlib.sha256(published).hexdigest()}
        for module in (download, studies):
            monkeypatch.setattr(module, "checksums", lambda name: sums)
        origin.special[PERSON_URL] = served or published
        return "data", "get", NAME, "--mirror", origin.url, "--json"

    return run


def test_no_personal_detail_is_ever_written(publish, cli, tmp_path):
    result = cli(*publish(person_file()))
    (kept,) = (file for file in tmp_path.rglob("*") if file.is_file())
    content, unpacked = kept.read_bytes(), b""
    rest = content[128:]
    while rest:  # Each variable is a tag of 8 bytes, and then a zlib stream.
        stream = zlib.decompressobj()
        unpacked, rest = unpacked + stream.decompress(rest[8:]), stream.unused_data
    assert b"rating" in unpacked
    for secret in SECRETS:
        assert secret.encode() not in content + unpacked + "".join(result[1:]).encode()
    assert loadmat(kept)["data"].dtype.names == ("movie", "rating", "outcome")
    (whole := tmp_path / kept.name).write_bytes(person_file())
    np.testing.assert_equal(read_person(kept), person := read_person(whole))
    assert (person.name, person.question, person.order[0]) == ("7", "causal", 20)
    assert person.rating == pytest.approx(np.arange(1, 21) / 20)
    np.testing.assert_equal(person.gaze[3, 1, 4:6], [[103, 201], [np.nan, np.nan]])


def test_a_kept_file_is_fetched_again_only_if_it_is_damaged(publish, cli, tmp_path):
    command = publish(person_file())
    counts = [json.loads(cli(*command).out)["downloaded"] for _ in range(2)]
    (file := tmp_path / NAME / PERSON).write_bytes(file.read_bytes()[:900])
    assert [*counts, json.loads(cli(*command).out)["downloaded"]] == [1, 0, 1]


@pytest.mark.parametrize("fault", ["cut short", "of another shape"])
def test_a_failed_download_leaves_and_prints_nothing_of_the_file(publish, cli, tmp_path, fault):
    files = (person_file(), person_file()[:-9]) if fault == "cut short" else (person_file(3),)
    code, out, err = cli(*publish(*files))
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert "not the published file" in err
    assert not any(secret in err for secret in SECRETS)
    assert not any(file.is_file() for file in tmp_path.rglob("*"))


def test_the_checksums_are_those_of_the_origin(data):
    rows = (data / NAME / "reference" / "origin_checksums.csv").read_text().split()[1:]
    for file, path, _, checksum in (row.split(",") for row in rows):
        assert studies.checksums(NAME)[file] == checksum
        assert download.file_url(NAME, file).endswith(f"{REPOSITORY}/{path}")


def test_everyone_is_loaded_and_the_authors_exclusions_are_marked(data):
    loaded = study(NAME)
    trials, files = loaded.trials, len([*data.glob(f"{NAME}/mat/*.mat")])
    assert loaded.scene_names() == [f"clip_{number}" for number in range(1, 21)]
    assert len(trials) == 20 * files == 20 * trials["participant"].n_unique()
    assert trials.filter(counted=False).equals(trials.filter("excluded_by_authors"))
    assert trials.filter(counted=False)["participant"].n_unique() == 10
    assert set(trials.filter(trials["order"] <= 2)["practice"]) == {True}
    assert loaded.table["gaze_time_s"][0][[0, 300]].to_list() == [0, 10]
    assert loaded.for_analysis().scene_names() == loaded.scene_names()[:18] * 3


def test_the_clips_are_of_the_published_kinds_and_both_engines_follow_box2d(data):
    clips = study(NAME).scenes
    facts = [clip_facts(clip) for clip in clips]
    assert [n for n, it in enumerate(facts, 1) if it.through] == [8, 10, *range(12, 20)]
    assert [it[2:] for it in facts[:18]] == [(a, b) for a in KINDS for b in KINDS for _ in "12"]
    for clip, engine in [*((clip, "compiled") for clip in clips), (clips[9], "pymunk")]:
        ours, box2d = np.array(simulate_paths(clip, engine)), np.array(clip_paths(clip))
        assert np.linalg.norm(ours - box2d, axis=-1)[:, :180].max() < 1.2
        assert [*map(goes_through, ours[:, :, B])] == [*map(goes_through, box2d[:, :, B])]


def test_the_paper_is_reproduced(data, browser, tmp_path):
    report = cl.reproduce(study(NAME))
    ours = {(found["measure"], found["model"]): found["ours"] for found in report.records()}
    assert min(ours[f"{q}_r", "counterfactual, CV"] for q in ("counterfactual", "causal")) >= 0.9
    assert ours["outcome_r", "final distance"] > 0.75
    shares = [
        ours["counterfactual_looks", question] for question in cl.get_task("collision").questions
    ]
    assert shares == pytest.approx([0.07, 0.22, 0.22], abs=0.015)
    assert [each.verdict for each in report.verdicts] == ["held"] * 5
    page = report.write(tmp_path)
    assert "clip_9,causalquestion" in check_page(browser, page, json_tables(report.blocks))
