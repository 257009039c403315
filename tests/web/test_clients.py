"""What other programs and pages send, and what happens when they leave."""

import json
import signal
import socket
import subprocess
import sys
import threading
from http.client import HTTPConnection

import pytest
from servers import ask, running
from support import run

import bayeswood as bw
from bayeswood.web.answers import Answerer
from bayeswood.web.guard import origin_of
from bayeswood.web.model_file import ModelFile
from bayeswood.web.service import service

PAGE, BEARER = "http://localhost:3000", {"Authorization": "Bearer s3cret"}
ROW = {"pay": 3}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    rows = [{"loan": n, "score": f"s{n}", "pay": n % 9, "y": "ab"[n % 9 > 4]} for n in range(90)]
    path = tmp_path_factory.mktemp("clients") / "m.json"
    bw.fit(rows, "y", "nb", id=["loan", "score"]).save(path)
    return path


@pytest.fixture(scope="module")
def port(saved):
    with running(lambda _: service(ModelFile(saved, {}), "s3cret", origins=[PAGE])) as port:
        yield port


@pytest.mark.parametrize("route", ["/predict", "/explain"])
def test_a_wrapped_batch_never_gets_one_decision(port, route):
    for body in (
        {"instances": [ROW, ROW]},
        {"data": ROW},
        {"columns": ["pay"], "data": [[3]]},
        {"loan": 7, "features": ROW},
        {"rows": []},
        [{"row": ROW}],
    ):
        reply = ask(port, route, body, BEARER)
        assert reply.status == 422 and "bare list" in reply.json["error"], body
    beside = ask(port, route, ROW | {"meta": {"pay": 8}}, BEARER).json
    assert beside["probabilities"] == ask(port, route, ROW, BEARER).json["probabilities"]


@pytest.mark.parametrize("route", ["/predict", "/explain"])
def test_ids_come_back_unchanged(port, route):
    ids = [10001, "007", 2**63 + 1, None, "=ñ"]
    rows = [ROW | {"loan": each, "score": "mine"} for each in ids]
    *answers, last = ask(port, route + "?with_score", [*rows, ROW], BEARER).json
    assert [(each["loan"], each["id_score"]) for each in answers] == [(n, "mine") for n in ids]
    assert "loan" not in last and answers[0]["score"] == last["score"]


def preflight(port, origin):
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    asked = {"Origin": origin, "Access-Control-Request-Method": "POST"}
    asked["Access-Control-Request-Headers"] = "authorization, content-type"
    connection.request("OPTIONS", "/predict", headers=asked)
    reply = connection.getresponse()
    connection.close()
    return reply.status, reply.headers["Access-Control-Allow-Origin"]


def test_only_a_named_origin_may_call(port, saved):
    assert preflight(port, PAGE) == (200, PAGE)
    assert preflight(port, "http://localhost:3001")[1] is None
    for headers, body, status in ((BEARER, ROW, 200), ({}, ROW, 401), (BEARER, [1], 422)):
        reply = ask(port, "/predict", body, headers | {"Origin": PAGE})
        assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (status, PAGE)
    with running(lambda _: service(ModelFile(saved, {}))) as closed:
        assert preflight(closed, PAGE) == (405, None)
    assert origin_of("HTTPS://App.example.org:443/") == "https://app.example.org"
    for wrong in ("*", "localhost:3000", "https://a.example/page"):
        assert "takes a site" in run("serve", saved, "--allow-origin", wrong).stderr


def posted(port, body, length=None):
    client = socket.create_connection(("127.0.0.1", port))
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
    client.sendall(head + b"Content-Length: %d\r\n\r\n" % (length or len(body)))
    assert b"100 Continue" in client.recv(100)
    client.sendall(body)
    return client


def test_work_stops_when_its_client_has_left(saved, monkeypatch):
    answered, begun, answer = [], threading.Event(), Answerer._answer

    def slowly(self, row):
        begun.set()
        answered.append(threading.Event().wait(0.01))
        return answer(self, row)

    monkeypatch.setattr(Answerer, "_answer", slowly)
    with (
        running(lambda _: service(ModelFile(saved, {}))) as port,
        posted(port, json.dumps([ROW] * 2000).encode()),
    ):
        assert begun.wait(30)
    assert 0 < len(answered) < 1000


@pytest.mark.parametrize(("seconds", "n_signals"), [(0.3, 1), (30, 2)])
def test_stopping_with_a_request_open_prints_one_line(saved, seconds, n_signals):
    script = "import sys, bayeswood.cli, bayeswood.web.server as server\n"
    script += f"server.SECONDS_TO_FINISH = {seconds}\nbayeswood.cli.main(sys.argv[1:])"
    command = [sys.executable, "-c", script, "serve", saved, "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            with posted(int(process.stdout.readline().rsplit(":", 1)[1]), b"[", 1000):
                for _ in range(n_signals):
                    process.send_signal(signal.SIGINT)
                    threading.Event().wait(0.3)
                assert process.wait(20) == 0
            assert process.stdout.read() == "Warning: Stopped, with 1 request cut short.\n"
        finally:
            process.kill()
