"""`serve`. The `served` fixture also checks that SIGTERM leaves no process behind."""

import json
import signal
import socket
import subprocess
import sys
import time
import urllib.request

import psutil
import pytest

from cabench.errors import InputError
from cabench.tracking import ui
from cabench.tracking.store import Store
from tests.tracking.browser import CHROMIUM, open_page
from tests.tracking.conftest import SERVE
from tests.tracking.results import result


@pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")
def test_the_link_opens_on_the_runs_and_they_filter_by_class(served):
    with open_page() as page:
        page.goto(served.link)
        for rule in served.runs:
            page.get_by_role("link", name=f"rule {rule}, tree").wait_for()
        page.get_by_role("columnheader", name="skill").first.wait_for()
        search = page.get_by_placeholder("metrics.rmse")
        search.fill("params.wolfram_class = 'III'")
        search.press("Enter")
        page.get_by_text("1 matching run").wait_for()
        assert page.get_by_role("link", name=", tree").all_inner_texts() == ["rule 30, tree"]


def test_the_ui_serves_the_artifacts_of_a_moved_store(served):
    address = f"{served.url}/get-artifact?path=trials.json&run_uuid={served.runs[30]}"
    with urllib.request.urlopen(address) as answer:
        assert json.load(answer)["columns"] == ["trial", "state", "score", "max_depth"]


def test_the_ui_is_two_processes_that_listen_only_on_loopback(served):
    sockets = [each for process in served.processes for each in process.net_connections()]
    assert {each.laddr for each in sockets if each.status == "LISTEN"} == {(ui.HOST, served.port)}
    assert len(served.processes) == 2


def test_a_busy_port_is_refused(local):
    local.log("e", result())
    with socket.create_server((ui.HOST, 0)) as busy, pytest.raises(InputError, match="in use"):
        ui.serve(local, ["e"], busy.getsockname()[1])


def test_an_impossible_port_is_refused(local):
    local.log("e", result())
    with pytest.raises(InputError, match=r"--port.*0 to 65535"):
        ui.serve(local, ["e"], 65536)


def test_a_failed_start_gives_its_cause_and_not_the_last_line(tmp_path, monkeypatch):
    error = "sqlalchemy.exc.OperationalError: attempt to write a readonly database"
    python = tmp_path / "python"
    python.write_text(f"#!/bin/sh\necho '{error}'\necho '[SQL: INSERT]'\nexit 1\n")
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    with (
        pytest.raises(InputError, match=f"{error}$"),
        ui.mlflow_server(ui.free_port(), "", tmp_path),
    ):
        pass


def test_ctrl_c_while_it_starts_leaves_no_process(local):
    local.log("shown", result())
    with subprocess.Popen([sys.executable, "-c", SERVE, local.uri, "0"]) as process:
        while not (children := psutil.Process(process.pid).children()):
            assert process.poll() is None
            time.sleep(0.05)
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    assert not any(child.is_running() for child in children)


def test_a_tracking_server_is_its_own_ui(served, capsys):
    ui.serve(Store(served.url), ["shown"], 0)
    assert capsys.readouterr().out.strip() == served.link
