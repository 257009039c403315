import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse
from urllib.parse import urlencode

import numpy as np
import pytest
from servers import ask, running
from support import EXAMPLES, run

import bayeswood as bw
from bayeswood.base.messages import listening
from bayeswood.methods import NAMES
from bayeswood.web.answers import Answerer
from bayeswood.web.model_file import ModelFile
from bayeswood.web.server import listen
from bayeswood.web.service import MOST_BYTES, service


def loans(n_rows=300):
    random = np.random.default_rng(1)
    rows = []
    for _ in range(n_rows):
        pay, home = round(random.uniform(10, 90), 1), str(random.choice(["own", "rent", "dueña"]))
        years = int(random.integers(10, 24))
        is_bad = random.normal(pay + 25 * (home == "own") + 3 * years, 12) < 90
        status = "bad" if is_bad else "good"
        rows.append({"pay": pay, "home": home, "years": years, "status": status})
    rows[1]["pay"] = rows[2]["home"] = None
    return rows


LOANS = loans()
ROW = {"pay": 41.5, "home": "rent", "years": 12}


@pytest.fixture(scope="module")
def card():
    return bw.fit(LOANS, "status", "card", lines=8, keep=["home"])


@pytest.fixture(scope="module")
def saved(card, tmp_path_factory):
    card.save(path := tmp_path_factory.mktemp("served") / "card.json")
    return path


@pytest.fixture(scope="module")
def port(saved):
    with running(lambda _: service(ModelFile(saved, {}))) as port:
        yield port


def test_an_answer_has_the_shape_of_the_request(port, card):
    expected = card.predict_table(LOANS).to_pylist()
    answers = ask(port, "/predict", LOANS).json
    assert [a["prediction"] for a in answers] == [row["prediction"] for row in expected]
    assert [a["probabilities"]["bad"] for a in answers] == [row["p_bad"] for row in expected]
    assert ask(port, "/predict", LOANS[0]).json == answers[0]
    assert ask(port, "/predict", LOANS[:1]).json == answers[:1]
    assert ask(port, "/predict", []).json == ask(port, "/explain?reasons=1", []).json == []
    assert answers[0].keys() == {"prediction", "probabilities", "warnings"}


@pytest.mark.parametrize(
    "options",
    [
        {"cutoff": 540, "reasons": 2},
        {"min_confidence": 0.8, "with_score": True, "reasons": 3, "points_to_double": 40},
        {"costs": '{"bad": {"good": 5}}', "with_score": True, "reasons": 1},
    ],
)
def test_scores_reasons_and_decisions_are_those_of_predict(port, card, options):
    answers = ask(port, f"/predict?{urlencode(options)}", LOANS).json
    for answer, row in zip(answers, card.predict_table(LOANS, **options).to_pylist(), strict=True):
        assert (answer["decision"] or "undetermined") == row["prediction"]
        assert answer["score"] == row["score"]
        assert answer["reasons"] == [v for k, v in row.items() if k.startswith("reason") and v]
    assert any(answer["decision"] != answer["prediction"] for answer in answers)


@pytest.mark.parametrize("method", NAMES)
def test_every_method_answers_as_the_library_does(method):
    model, rows = bw.fit(LOANS[:60], "status", method), LOANS[:4]
    answers = Answerer(model, {"reasons": 1}).explain(rows)
    table = model.predict_table(rows, reasons=1).to_pylist()
    for answer, row, working in zip(answers, table, model.explain(rows), strict=True):
        assert answer["probabilities"]["good"] == pytest.approx(row["p_good"], abs=1e-12)
        assert "".join(answer["reasons"]) == row["reason_1"]
        assert all(answer[key] == working.to_dict()[key] for key in ("members", "paths", "values"))


def test_each_row_gets_its_own_warnings(port):
    rows = [ROW, ROW | {"home": "tent"}, {"Pay": 41.5}, ROW | {"home": None}]
    plain, unseen, misspelt, missing = ask(port, "/explain", rows).json
    assert plain["warnings"] == missing["warnings"] == []
    assert "'tent' in column 'home'" in unseen["warnings"][0]
    assert unseen["probabilities"] == missing["probabilities"]
    assert "'Pay'" in misspelt["warnings"][0]


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/predict", b'{"pay": 4', 400, "not valid JSON"),
        ("/predict", b"", 400, "not valid JSON"),
        ("/predict", b'{"pay": NaN}', 400, "null for a missing value"),
        ("/predict", '{"home": "dueña"}'.encode("latin-1"), 400, "UTF-8"),
        ("/predict", b"[" * 100_000, 400, "nested too deeply"),
        ("/predict", b"7", 422, "not a number"),
        ("/predict", [ROW, [1, 2]], 422, "Row 2: A row must be a JSON object"),
        ("/predict", {"pay": "plenty"}, 422, "'pay' should hold numbers"),
        ("/explain", {"home": ["own"]}, 422, "'home' is a list"),
        ("/predict?strict", ROW | {"home": "tent"}, 422, "not seen in training"),
        ("/predict?reason=2", ROW, 422, "Did you mean 'reasons'"),
        ("/predict?cutoff=high", ROW, 422, "cutoff cannot be 'high'"),
        ("/explain", [{}] * 20_000, 413, "20,000 rows"),
        ("/predict", b" " * (MOST_BYTES + 1), 413, "10 MB"),
        ("/predict", (b" " * 100_000,) * 101, 413, "10 MB"),  # in chunks, of no stated length
        ("/predict", None, 405, "POST /predict"),
        ("/score", ROW, 404, "POST /predict"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused_by_name_and_the_server_carries_on(
    port, path, body, status, cause
):
    reply = ask(port, path, body)
    assert reply.status == status and cause in reply.json["error"]
    assert ask(port, "/predict", ROW).status == 200


def test_the_description_is_of_this_model(port):
    document = ask(port, "/openapi.json").json
    assert document["paths"].keys() == {"/predict", "/explain", "/health", "/openapi.json"}
    row, answer = (document["components"]["schemas"][n]["properties"] for n in ("Row", "Answer"))
    assert row["pay"]["type"] == ["number", "null"]
    assert {*row["home"]["enum"]} == {"own", "rent", "dueña", None}
    assert answer["prediction"]["enum"] == ["bad", "good"]
    with_codes = {"reason_codes", "reason_texts"}
    assert ask(port, "/predict?cutoff=1&reasons=1", ROW).json.keys() | with_codes == answer.keys()


def test_a_token_is_required_on_every_route(saved):
    with running(lambda _: service(ModelFile(saved, {}), "s3cret")) as port:
        for path, body in [("/predict", ROW), ("/health", None), ("/openapi.json", None)]:
            for given in ("", "Bearer s3cre", "Bearer sñ", "Basic s3cret"):
                assert ask(port, path, body, {"Authorization": given}).status == 401
            assert ask(port, path, body, {"Authorization": "Bearer s3cret"}).status == 200


def test_only_a_loopback_name_is_answered_on_every_route(port):
    routes = [("/predict", ROW), ("/explain", ROW), ("/health", None), ("/openapi.json", None)]
    foreign = ["other.example", f"other.example:{port}", "localhost.other.example", "", "[::2]"]
    foreign += ["127.0.0.1.other.example", "localhost@other.example", "localhost:1.other.example"]
    for path, body in [*routes, ("/absent", None)]:
        assert {ask(port, path, body, {"Host": host}).status for host in foreign} == {403}
    own = ["localhost", f"LocalHost.:{port}", "127.0.0.1:1", "127.1.2.3", f"[::1]:{port}"]
    for path, body in routes:
        assert {ask(port, path, body, {"Host": host}).status for host in own} == {200}


@pytest.mark.parametrize(
    ("words", "token", "expected"),
    [
        ([], None, [200, 403, 403]),
        (["--allow-host", "Proxy.example"], None, [200, 200, 403]),
        ([], "s3cret", [200, 200, 200]),
        (["--allow-host", "proxy.example:443"], "s3cret", [200, 200, 403]),
    ],
)
def test_the_names_that_the_command_answers_to(saved, words, token, expected, monkeypatch):
    def briefly(application, listener, ready):
        with running(lambda _: application) as port:
            for host in ("localhost", "proxy.example:8443", "other.example"):
                headers = {"Host": host, "Authorization": "Bearer s3cret"}
                found.append(ask(port, "/health", None, headers).status)

    found = []
    monkeypatch.setattr("bayeswood.web.server.run", briefly)
    run("serve", saved, "--port", 0, *words, env={"BAYESWOOD_TOKEN": token})
    assert found == expected


def test_a_new_model_is_taken_with_no_request_lost(card, tmp_path):
    card.save(path := tmp_path / "model.json")
    other = bw.fit(LOANS, "status", "nb")
    known = [model.predict_one(ROW) for model in (card, other)]

    def ask_until_switched(_):
        for _ in range(5000):
            found = ask(port, "/predict", ROW).json["probabilities"]
            assert found in known
            if found == known[1]:
                return True

    with running(lambda _: service(ModelFile(path, {}))) as port, ThreadPoolExecutor(2) as pool:
        switched = pool.map(ask_until_switched, range(2))
        other.save(path)
        assert all(switched)
        assert ask(port, "/health").json["method"] == "nb"


def test_a_bad_model_is_not_taken(card, tmp_path):
    card.save(path := tmp_path / "model.json")
    source, told = ModelFile(path, {"cutoff": 500}), []
    first, whole = source.served, path.read_bytes()
    three_classes = bw.fit(EXAMPLES / "iris.csv", "class", "nb")
    with listening(lambda kind, message: told.append(kind)):
        for spoil, cause in [
            (lambda: path.write_bytes(whole[:200]), "damaged"),
            (path.unlink, "no file"),
            (lambda: three_classes.save(path), "cutoff needs two classes"),
        ]:
            spoil()
            source.refresh()
            source.refresh()
            assert source.served is first and cause in source.problem
        path.write_bytes(whole)
        source.refresh()
    assert source.served is not first and source.problem is None
    assert told == ["Warning"] * 3 + ["Note"]


def test_the_command_finishes_a_request_on_sigterm_and_logs_no_value(saved, card):
    command = [sys.executable, "-m", "bayeswood", "serve", saved, "--port", "0", "--with-score"]
    environment = os.environ | {"BAYESWOOD_TOKEN": "s3cret"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        try:
            address, port = process.stdout.readline().split()[-1].rsplit(":", 1)
            assert address == "http://127.0.0.1"
            bearer = {"Authorization": "Bearer s3cret"}
            assert ask(int(port), "/predict", {"pay": "private"}).status == 401
            assert ask(int(port), "/predict", {"pay": "private"}, bearer).status == 422
            body = json.dumps(ROW | {"home": "private"}).encode()
            with socket.create_connection(("127.0.0.1", int(port))) as slow:
                slow.sendall(
                    b"POST /predict HTTP/1.1\r\nHost: here\r\nAuthorization: Bearer s3cret\r\n"
                    b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(body)
                )
                assert b"100 Continue" in slow.recv(100)
                process.send_signal(signal.SIGTERM)
                time.sleep(0.5)
                slow.sendall(body)
                (response := HTTPResponse(slow)).begin()
                score = json.loads(response.read())["score"]
            assert score == card.scorecard().score([ROW | {"home": None}])[0]
            assert process.wait(20) == 0
            assert process.stdout.read() == ""
        finally:
            process.kill()


def test_what_stops_the_command_from_starting_is_named(saved, monkeypatch):
    with listen("127.0.0.1", 0) as taken:
        assert "--port 0" in run("serve", saved, "--port", taken.getsockname()[1]).stderr
    assert "not a bayeswood model" in run("serve", EXAMPLES / "iris.csv").stderr
    assert "takes a name" in run("serve", saved, "--allow-host", "https://a.example/").stderr
    assert "TOKEN is empty" in run("serve", saved, env={"BAYESWOOD_TOKEN": ""}).stderr
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "pip install 'bayeswood[web]'" in run("serve", saved).stderr
