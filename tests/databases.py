"""Private database servers, as fixtures that conftest.py gives to every test.

Under xdist the first worker that asks starts the server, and the others share it. Each worker has
a database of its own.
"""

import fcntl
import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

_WORKER = os.environ.get("PYTEST_XDIST_WORKER", "main")


@contextmanager
def _shared(name, factory, start, stop):
    """What `start` returned, in whichever worker came first. The last to leave calls `stop`."""
    base = factory.getbasetemp()
    with (base if _WORKER == "main" else base.parent).joinpath(name).open("a+") as file:

        @contextmanager
        def locked():
            fcntl.flock(file, fcntl.LOCK_EX)
            try:
                file.seek(0)
                yield (state := json.loads(file.read() or '{"users": 0}'))
                file.truncate(0)
                print(json.dumps(state), file=file, flush=True)
            finally:
                fcntl.flock(file, fcntl.LOCK_UN)

        with locked() as state:
            if not state["users"]:
                # pytest's own folders are closed to other users, and too long for sockets.
                state["folder"] = tempfile.mkdtemp()
                state["server"] = start(Path(state["folder"]))
            state["users"] += 1
        try:
            yield state["server"]
        finally:
            with locked() as state:
                state["users"] -= 1
                if not state["users"]:
                    stop(Path(state["folder"]))
                    shutil.rmtree(state["folder"])


@pytest.fixture(scope="session")
def postgres_url(tmp_path_factory):
    """The SQLAlchemy URL, with a password, of an empty UTF-8 database on the loopback address."""
    import psycopg

    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
    if not found[0]:
        pytest.skip("PostgreSQL is not installed")
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root

    name = f"{_WORKER}_{secrets.token_hex(4)}"

    def run(folder, program, *arguments):
        command = [Path(found[0]).with_name(program), "-D", "data", *arguments]
        subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

    def start(folder):
        (folder / "password").write_text(password := secrets.token_hex(8))
        if user:
            shutil.chown(folder, user)
            shutil.chown(folder / "password", user)
        access = ["-U", "tester", "--pwfile=password", "-A", "scram-sha-256"]
        run(folder, "initdb", *access, "-N", "--encoding=UTF8", "--locale=C.UTF-8")
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        settings = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off -c jit=off"
        run(folder, "pg_ctl", "start", "-w", "-l", "log", "-o", settings)
        return f"tester:{password}@127.0.0.1:{port}"

    def stop(folder):
        run(folder, "pg_ctl", "stop", "-w", "-m", "immediate")

    with _shared("postgres", tmp_path_factory, start, stop) as address:
        with psycopg.connect(f"postgresql://{address}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        yield f"postgresql+psycopg://{address}/{name}"


@pytest.fixture(scope="session")
def mariadb_url(tmp_path_factory):
    """The SQLAlchemy URL of an empty database, on a server that has only a private socket."""
    import pymysql

    program = shutil.which("mariadbd", path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    if not program:
        pytest.skip("MariaDB is not installed")

    def execute(folder, statement):
        with closing(pymysql.connect(unix_socket=f"{folder}/socket", user="root")) as connection:
            connection.cursor().execute(statement)

    def start(folder):
        (folder / "data").mkdir()
        # It has no accounts: only the folder's owner can reach it.
        settings = ["--skip-networking", "--skip-grant-tables", "--innodb-log-file-size=4M"]
        settings += [f"--{k}={folder / v}" for k, v in (("datadir", "data"), ("socket", "socket"))]
        settings += [f"--tmpdir={folder}", f"--pid-file={folder}/pid"]
        settings += ["--user=root"] * (os.geteuid() == 0)
        with (folder / "log").open("w") as log:
            install = ["mariadb-install-db", "--no-defaults", "--skip-test-db", *settings[2:4]]
            subprocess.run(install, stdout=log, stderr=log, check=True)  # for stored functions
            server = subprocess.Popen([program, "--no-defaults", *settings], stdout=log, stderr=log)
        while not (folder / "socket").exists():
            assert server.poll() is None, (folder / "log").read_text()
            time.sleep(0.05)
        return str(folder)

    def stop(folder):
        execute(folder, "SHUTDOWN")
        deadline = time.monotonic() + 30
        while (folder / "pid").exists() and time.monotonic() < deadline:
            time.sleep(0.05)

    with _shared("mariadb", tmp_path_factory, start, stop) as folder:
        execute(folder, f"CREATE DATABASE {_WORKER} CHARACTER SET utf8mb4")
        yield f"mysql+pymysql://root@/{_WORKER}?unix_socket={folder}/socket"
