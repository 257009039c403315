import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import bayeswood as bw
from bayeswood.base.files import writing
from bayeswood.base.messages import listening, warn
from bayeswood.base.work import (
    Cancelled,
    cancel_flag,
    cancellable,
    check_cancelled,
    parallel_map,
    using_threads,
)


def test_results_keep_their_order_and_use_the_threads_given():
    both_running = threading.Barrier(2, timeout=30)
    with using_threads(2):
        assert parallel_map(lambda n: (both_running.wait(), n)[1], range(6)) == list(range(6))


def test_ctrl_c_raises_the_flag_that_kernels_poll():
    saw_flag = queue.SimpleQueue()

    def kernel(_):
        os.kill(os.getpid(), signal.SIGINT)
        deadline = time.monotonic() + 30
        while not cancel_flag()[0] and time.monotonic() < deadline:
            time.sleep(0.01)
        saw_flag.put(cancel_flag()[0])

    with pytest.raises(KeyboardInterrupt):
        parallel_map(kernel, [0])
    assert saw_flag.get(timeout=60) == 1


def test_what_a_cancelled_kernel_left_unfinished_is_not_returned():
    with cancellable(bytearray(1)), pytest.raises(Cancelled):
        parallel_map(lambda _: cancel_flag().__setitem__(0, 1), [0], cells=0)


def test_a_file_is_written_whole_or_not_at_all(tmp_path):
    path = tmp_path / "model.json"
    path.write_text("earlier")
    path.chmod(0o600)
    with pytest.raises(KeyboardInterrupt), writing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")
    with writing(path) as file:
        file.write(b"whole")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("whole", 0o600)


def test_uncompiled_kernels_fail_loudly(tmp_path):
    compiled = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
    shutil.copytree(Path(bw.__file__).parent, tmp_path / "bayeswood", ignore=compiled)
    command = [sys.executable, "-c", "import bayeswood"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode and "kernels are not compiled" in done.stderr


def test_warnings_and_cancellation_belong_to_one_job():
    both_started, heard, flag = threading.Barrier(2, timeout=30), {"a": [], "b": []}, bytearray(1)

    def job(name, own_flag):
        def step(number):
            warn(f"{name} {number}")
            check_cancelled()

        with listening(lambda _, text: heard[name].append(str(text))), cancellable(own_flag):
            both_started.wait()
            flag[0] = 1
            parallel_map(step, range(3))

    with ThreadPoolExecutor(2) as pool:
        stopped, other = pool.submit(job, "a", flag), pool.submit(job, "b", bytearray(1))
    assert isinstance(stopped.exception(), Cancelled) and other.exception() is None
    assert sorted(heard["b"]) == ["b 0", "b 1", "b 2"]
    assert all(text.startswith("a") for text in heard["a"])
