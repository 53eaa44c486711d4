"""Downloads come from a server of the test's own, laid out like the origins."""

import json
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from caromlab.agents.data.studies import all_studies, checksums

RESPONSES = (
    "/cicl-stanford/multimodal_plinko/319f5b52e0f34d21a97976717bf34e0ddfd77cb6"
    "/data/human_data/inference/vision_judgment_rt.csv"
)
SMITH = "/kasmith/cbmm-project-christmas/2543eaf9ab57f31d68fef8a9f5d629ce0116ca1a"
FOLDERS = {
    "/tepzhang/plinko_nn/ef5f0bba93ac104cdc2778c667ff44ef35b61016/data/human_trials_raw/": (
        "plinko2022/worlds"
    ),
    f"{SMITH}/psiturk-rg/templates/trials/": "bumper2016/tables",
    f"{SMITH}/data/": "bumper2016",
    "/probcomp/jtap-mice/6c3f047cd0e037af8c7d19356c51747ae74259ee"
    "/assets/stimuli/cogsci_2025_trials/": "jtap2025",
}


def as_at_the_origin(data):
    """The published responses have an index, two more columns and fractional times."""
    rows = (data / "plinko2022" / "vision_judgment_rt.csv").read_text().split()[1:]
    lines = (
        "{},{},{},0,{},{}.25,vision".format(index, *row.split(","))
        for index, row in enumerate(rows)
    )
    return "\n".join([",participant,trial,order,response,rt,experiment", *lines]).encode()


@pytest.fixture
def origin(data, tmp_path, monkeypatch):
    """Serves the studies. An entry of `special` replaces a file, or withholds it if None."""
    special, asked = {RESPONSES: as_at_the_origin(data)}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if self.path in special:
                body = special[self.path]
            else:
                prefix = next(prefix for prefix in FOLDERS if self.path.startswith(prefix))
                body = (data / FOLDERS[prefix] / self.path.removeprefix(prefix)).read_bytes()
            self.send_response(404 if body is None else 200)
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *_):
            pass

    monkeypatch.setenv("CAROMLAB_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(ThreadingHTTPServer, "request_queue_size", 32)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield SimpleNamespace(url=url, special=special, asked=asked)
        server.shutdown()


@pytest.mark.parametrize("name", ["plinko2022", "bumper2016", "jtap2025"])
def test_a_study_is_downloaded_with_its_credit_and_then_loads(origin, cli, name):
    result = json.loads(cli("data", "get", name, "--mirror", origin.url, "--json").out)
    assert result["downloaded"] == len(origin.asked) == len(checksums(name))
    assert (result["credit"], result["licence"]) == (
        all_studies()[name].credit,
        all_studies()[name].licence,
    )
    assert json.loads(cli("data", "list", "--json").out)[name]["present"]
    people = {"plinko2022": 30, "bumper2016": 98, "jtap2025": 59}[name]
    assert json.loads(cli("data", "check", name, "--json").out)["people"] == people


def test_a_wrong_file_is_not_kept_and_a_second_run_fetches_only_what_is_needed(
    origin, cli, tmp_path
):
    folder = tmp_path / "bumper2016"
    origin.special[f"{SMITH}/psiturk-rg/templates/trials/RTr_Bl5_18.json"] = b"Please sign in"
    code, _, err = cli("data", "get", "bumper2016", "--mirror", origin.url)
    assert code == 1
    assert "RTr_Bl5_18.json: not the published file" in err
    assert len(list((folder / "tables").iterdir())) == 99
    origin.special.clear()
    origin.asked.clear()
    (folder / "ModelFits.csv").write_text("damaged")
    assert cli("data", "get", "bumper2016", "--mirror", origin.url).code == 0
    assert {path.split("/")[-1] for path in origin.asked} == {"RTr_Bl5_18.json", "ModelFits.csv"}
    (plain := tmp_path / "plain").touch()
    assert (folder / "ModelFits.csv").stat().st_mode == plain.stat().st_mode


@pytest.mark.parametrize(("keep", "cause"), [(50_000, "not the published file"), (0, "HTTP 404")])
def test_responses_that_are_cut_short_or_gone_are_refused(origin, cli, data, tmp_path, keep, cause):
    shutil.copytree(data / "plinko2022" / "worlds", tmp_path / "plinko2022" / "worlds")
    origin.special[RESPONSES] = origin.special[RESPONSES][:keep] or None
    assert cause in cli("data", "get", "plinko2022", "--mirror", origin.url).err
    assert [path.name for path in (tmp_path / "plinko2022").iterdir()] == ["worlds"]


def test_offline_it_says_where_to_put_the_files(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CAROMLAB_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as deaf:  # It holds a port, and never listens.
        deaf.bind(("127.0.0.1", 0))
        mirror = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        code, _, err = cli("data", "get", "bumper2016", "--mirror", mirror)
    assert (code, err.count("\n")) == (1, 1)
    assert "no connection" in err
    assert f"templates/trials/ in {tmp_path / 'bumper2016' / 'tables'}" in err
