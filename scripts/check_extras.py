"""In an environment with no extra: each gives a line to install it, and works after that line."""

import os
import shlex
import subprocess
import sys
import tempfile

FIT = 'import bayeswood as bw; model = bw.fit("examples/iris.csv", "class", "c45")\n'
USES = {
    "figures": 'model.figure("tree").save("tree.png"); model.figure("tree").save("tree.pdf")',
    "word": 'model.report("tree.docx")',
    "onnx": 'assert model.export("onnx")',
    "sql": """
assert len(bw.read("sqlite://", query="select 1 as x, 'a' as y")) == 1
""",
    "web": """
import socket, subprocess, sys, time, urllib.request
model.save("iris.json")
for words, page in (("serve iris.json", "health"), ("app --no-browser", "")):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen([sys.executable, "-m", "bayeswood", *words.split(), f"--port={port}"])
    while server.poll() is None:
        try:
            urllib.request.urlopen(f"http://127.0.0.1:{port}/{page}")
        except urllib.error.HTTPError as error:  # the app wants its token
            assert not page and error.code < 500
        except OSError:
            time.sleep(0.2)
            continue
        server.terminate()
        server.wait()
        break
    else:
        sys.exit(1)
""",
    "dask": """
try:
    import dask.dataframe as dd
except ImportError:
    bw.fit("examples/iris.csv", "class", scheduler="tcp://127.0.0.1:1")
assert len(model.predict(dd.read_csv("examples/iris.csv"))) == 150
""",
}

with tempfile.TemporaryDirectory() as scratch:
    os.environ["BAYESWOOD_DATA_DIR"] = scratch  # the app must not open the user's own runs
    subprocess.run([sys.executable, "-m", "bayeswood", "examples"], cwd=scratch, check=True)
    for extra, use in USES.items():
        command = [sys.executable, "-c", FIT + use]
        said = subprocess.run(command, cwd=scratch, capture_output=True, text=True).stderr
        assert f"bayeswood[{extra}]" in said, f"without {extra}: {said}"
        subprocess.run([*shlex.split(said.rpartition("run: ")[2]), "--quiet"], check=True)
        subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        print(f"the extra {extra} works")
