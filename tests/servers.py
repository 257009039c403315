"""A server on a thread of this process, and requests to it."""

import json
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from typing import NamedTuple

from bayeswood.web.server import listen, server_for


class Reply(NamedTuple):
    status: int
    body: bytes
    headers: dict

    @property
    def json(self):
        return json.loads(self.body)


@contextmanager
def running(make):
    """Serves `make(port)` on a free port, and gives that port."""
    with listen("127.0.0.1", 0) as listener:
        port = listener.getsockname()[1]
        server = server_for(make(port))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield port
        finally:
            server.should_exit = True
            thread.join()


def ask(port, path, body=None, headers=None):
    """GET, or POST if there is a body. A dict or list goes as JSON."""
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        sent = json.dumps(body) if isinstance(body, dict | list) else body
        connection.request("GET" if body is None else "POST", path, sent, headers or {})
        response = connection.getresponse()
        return Reply(response.status, response.read(), response.headers)
    finally:
        connection.close()
