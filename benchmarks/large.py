"""A CSV file that is larger than the memory allowed: on one machine, and on a Dask cluster.

python large.py [ROWS]

The default of 10 million rows takes 1.3 GB of disk, and as much again while it runs.
"""

import json
import os
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import cloudpickle
from timing import BAYESWOOD, survey, timed, whole_process

import bayeswood as bw
from bayeswood.datasets.partitions import Partitions


def fit(path, method, *flags):
    command = [*BAYESWOOD, "fit", path, "-t", "welfare", "-m", method, "--json", *flags]
    seconds, megabytes, printed = whole_process(command, runs=1)
    return seconds, megabytes, json.loads(printed)


def show(work, seconds, megabytes, most):
    missed = "" if megabytes < most else ", MISSED"
    print(f"{work}: {seconds:.3g} s, {megabytes:.0f} MB (target under {most} MB{missed})")


def on_one_machine(rows, folder):
    path, tenth = survey(rows), survey(rows // 10)
    for method, most in (("refined-nb", 1000), ("nb", 500)):
        small = min(fit(tenth, method)[0] for _ in range(2))
        seconds, megabytes, model = fit(path, method, "-o", folder / "model.json")
        assert model["n_rows"] == rows
        show(f"{method}, sample of {model.get('sample_size', rows):,}", seconds, megabytes, most)
        growth(seconds, small)
    command = [*BAYESWOOD, "predict", folder / "model.json", "-o", folder / "scored.csv"]
    small = whole_process([*command, tenth], runs=1)[0]
    seconds, megabytes, _ = whole_process([*command, path], runs=1)
    with (folder / "scored.csv").open("rb") as scored:
        assert sum(1 for _ in scored) == rows + 1
    show("predict, to CSV", seconds, megabytes, 500)
    growth(seconds, small)


def growth(seconds, small):
    missed = "" if seconds <= 12 * small else ", MISSED"
    print(f"    {seconds / small:.1f} times a tenth of the rows, {small:.3g} s (target 12{missed})")


def on_a_cluster(rows, folder):
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        print("Dask: not installed")
        return
    path, local = survey(rows), bw.load(folder / "model.json")
    for workers in (1, 2):
        how = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=workers, **how) as cluster, Client(cluster) as client:
            work = partial(bw.fit, path, "welfare", "nb", scheduler=cluster.scheduler_address)
            before = sum(client.run(time.process_time).values())
            seconds, model = timed(work, runs=1)
            busy = sum(client.run(time.process_time).values()) - before
        if "sample_size" in local.to_dict():
            assert str(model) == str(local)
        print(f"nb on {workers} worker(s) of one thread: {seconds:.3g} s, {busy:.3g} s busy")
    for label, (sent, *returned) in TRAFFIC.items():
        print(
            f"    {label}: {sent:,} bytes to each worker; {sum(returned) // len(returned):,} "
            f"back from each of {len(returned)} partitions"
        )


TRAFFIC = {}


def weighing(each):
    """`Partitions.each`, noting the pickled size of its work and of every result."""

    def weighed(self, label, work, receive, most_rows):
        sizes = TRAFFIC[label] = [len(cloudpickle.dumps(work))]

        def note(result):
            sizes.append(len(cloudpickle.dumps(result)))
            receive(result)

        each(self, label, work, note, most_rows)

    return weighed


def main(rows=10_000_000):
    print(
        f"{rows:,} rows, {survey(rows).stat().st_size / 1e6:,.0f} MB, {os.cpu_count()} processors"
    )
    warnings.simplefilter("ignore", bw.BayeswoodWarning)
    Partitions.each = weighing(Partitions.each)
    with tempfile.TemporaryDirectory() as folder:
        on_one_machine(rows, Path(folder))
        on_a_cluster(rows, Path(folder))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
