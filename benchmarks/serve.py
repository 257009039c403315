"""`bayeswood serve` with a card, on loopback, against the same server returning a constant.

python benchmarks/serve.py [REQUESTS]

Then REQUESTS more, while the model's file is replaced 20 times. It reads memory from Linux's /proc.
"""

import json
import os
import re
import selectors
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from timing import BAYESWOOD, survey

import bayeswood as bw

CONNECTIONS, ROUNDS, REPLACEMENTS = 8, 5, 20
CONSTANT = """
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route
from bayeswood.web import server

async def constant(request):
    await request.body()
    return Response(b'{"prediction":"a"}', media_type="application/json")

listener = server.listen("127.0.0.1", 0)
application = Starlette(routes=[Route("/predict", constant, methods=["POST"])])
server.run(application, listener, lambda: print(server.address_of(listener), flush=True))
"""


@contextmanager
def started(command):
    """The process id and the port of a server."""
    environment = {k: v for k, v in os.environ.items() if k != "BAYESWOOD_TOKEN"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        try:
            yield process.pid, int(process.stdout.readline().rsplit(":", 1)[1])
        finally:
            process.terminate()


def replies(port, rows, n_requests):
    """The row's number, status and body of each request. Each connection has one under way."""
    head = b"POST /predict HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: %d\r\n\r\n"
    requests = [head % len(body) + body for body in (json.dumps(row).encode() for row in rows)]
    numbers = iter(range(n_requests))
    with selectors.DefaultSelector() as waiting:

        def send_next(connection):
            if (number := next(numbers, None)) is None:
                waiting.unregister(connection).fileobj.close()
            else:
                connection.sendall(requests[number % len(rows)])
                waiting.modify(connection, selectors.EVENT_READ, [number % len(rows), b""])

        for _ in range(CONNECTIONS):
            connection = socket.create_connection(("127.0.0.1", port))
            waiting.register(connection, selectors.EVENT_READ)
            send_next(connection)
        while waiting.get_map():
            for key, _ in waiting.select():
                if not (piece := key.fileobj.recv(65536)):
                    raise RuntimeError("The server closed a connection.")
                key.data[1] += piece
                headers, ended, body = key.data[1].partition(b"\r\n\r\n")
                if ended and len(body) == int(re.search(rb"content-length: (\d+)", headers)[1]):
                    yield key.data[0], int(headers[9:12]), body
                    send_next(key.fileobj)


def rate(server, rows, n_requests):
    """Requests a second, by the clock and by the server's processor time."""
    pid, port = server
    start, before = time.perf_counter(), processor_seconds(pid)
    assert all(status == 200 for _, status, _ in replies(port, rows, n_requests))
    seconds = time.perf_counter() - start, processor_seconds(pid) - before
    return [n_requests / each for each in seconds]


def processor_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(pid):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1e3


def verdict(is_met):
    return "" if is_met else ", MISSED"


def speed(ours, constant, rows, n_requests):
    rounds = [[rate(s, rows, n_requests) for s in (ours, constant)] for _ in range(ROUNDS)]
    for place, clock in enumerate(["by the clock", "by the server's processor time"]):
        own, other = (statistics.median(r[side][place] for r in rounds) for side in (0, 1))
        print(
            f"requests a second, {clock}: {own:,.0f}, against {other:,.0f} for a constant: "
            f"{own / other:.2f} (target 0.5{verdict(own / other >= 0.5)})"
        )


def endurance(server, path, models, rows, n_requests):
    pid, port = server
    expected = [[model.predict_one(row) for model in models] for row in rows]
    failed, switches, current, sizes = 0, 0, 0, []
    step = n_requests // (REPLACEMENTS + 1)
    for done, (row, status, body) in enumerate(replies(port, rows, n_requests), 1):
        found = json.loads(body)["probabilities"] if status == 200 else None
        if found not in expected[row]:
            failed += 1
        elif found != expected[row][current] and len(sizes) % 2 != current:
            switches, current = switches + 1, 1 - current
        if done % step == 0 and len(sizes) < REPLACEMENTS:
            sizes.append(megabytes(pid))
            models[len(sizes) % 2].save(path)
    print(
        f"{n_requests:,} requests, {REPLACEMENTS} replacements, {switches} seen in the answers: "
        f"{failed} failed or wrong (target 0{verdict(not failed and switches == REPLACEMENTS)})"
    )
    early, last = sizes[1], megabytes(pid)
    print(
        f"memory: {early:.1f} MB after a tenth of them, {last:.1f} MB at the end "
        f"(target under 2% more{verdict(last < 1.02 * early)})"
    )


def main(n_requests=100_000):
    table = bw.read(survey(10_000, missing=0.05))
    models = [bw.fit(table, "welfare", "card", lines=lines) for lines in (30, 20)]
    rows = table.drop_columns("welfare").slice(0, 500).to_pylist()
    with tempfile.TemporaryDirectory() as folder:
        models[0].save(path := Path(folder) / "card.json")
        with (
            started([*BAYESWOOD, "serve", path, "--port", "0"]) as ours,
            started([sys.executable, "-c", CONSTANT]) as constant,
        ):
            speed(ours, constant, rows, n_requests // 10)
            endurance(ours, path, models, rows, n_requests)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
