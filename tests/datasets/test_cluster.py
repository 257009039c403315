"""Dask frames, and a cluster of worker processes on the loopback address."""

import gzip
import os
import signal

import dask.dataframe as dd
import distributed
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from support import run

import bayeswood as bw
from bayeswood.bayes.parameters import count_model
from bayeswood.datasets import cluster
from bayeswood.formats.text import delimited
from bayeswood.models.saving import file

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")


@pytest.fixture(scope="module")
def workers():
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=50,
    ) as started:
        yield started


@pytest.fixture
def client(workers):
    with distributed.Client(workers) as connected:
        yield connected


def fitted(data, **options):
    return file.dumps(bw.fit(data, "y", "tan", memory=1, **options)._fitted)


@pytest.mark.parametrize("partitions", [1, 7])
def test_a_frame_with_no_cluster(survey, tmp_path, partitions):
    survey.to_parquet(path := tmp_path / "rows.parquet")
    frame = dd.from_pandas(survey, npartitions=partitions)
    assert fitted(frame) == fitted(path)
    assert fitted(frame[frame["area"] == "rural"], seed=2) != fitted(path)


def test_a_frame_on_a_cluster(survey, tmp_path, client):
    survey.to_parquet(path := tmp_path / "rows.parquet")
    frame = dd.from_pandas(survey, npartitions=4)
    with distributed.get_task_stream(client) as tasks:
        assert fitted(frame) == fitted(path)
    assert len(tasks.data) >= 4 * 4
    model = bw.fit(frame, "y")
    assert_array_equal(model.predict_proba(frame), model.predict_proba(survey))
    for method in ("card", "nb"):
        points = bw.fit(survey[:-1], "y", method).scorecard()
        assert_array_equal(points.score(frame), points.score(survey))
    ours, local = (bw.evaluate(d, "y", "nb", folds=2, memory=1) for d in (frame, path))
    assert_array_equal(ours.confusion, local.confusion)
    with pytest.raises(bw.BayeswoodError, match="is missing in row"):
        bw.fit(frame, "y", "nb", weight="n")


@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
def test_the_command_line_takes_an_address(survey, tmp_path, workers, monkeypatch, name):
    monkeypatch.setattr(delimited, "PARTITION_BYTES", 30_000)
    path, model = tmp_path / name, tmp_path / "model.json"
    survey.loc[2900, "job"] = "niño"
    survey.to_parquet(path, row_group_size=1000)
    if name == "rows.csv":
        survey["x"] = survey["x"].astype(object).mask(survey.index == 2990, "$1.5")
        survey.to_csv(path, encoding="cp1252")
    remote = ["--scheduler", workers.scheduler_address]
    result = run("fit", path, "-t", "y", "-m", "tan", "--memory", 1, "-o", model, *remote)
    assert "this machine" not in result.stderr
    assert model.read_bytes() == fitted(path)
    assert run("predict", model, path, *remote).stdout == run("predict", model, path).stdout


def test_text_that_cannot_be_shared_out_is_read_here(survey, tmp_path, workers):
    (path := tmp_path / "rows.csv.gz").write_bytes(gzip.compress(survey.to_csv().encode()))
    with pytest.warns(bw.BayeswoodWarning, match="is read on this machine"):
        assert fitted(path, scheduler=workers.scheduler_address) == fitted(path)


def test_a_killed_worker_changes_nothing(survey, tmp_path, client, monkeypatch):
    calls, here = tmp_path / "calls", os.getpid()

    def partition(start):
        if start == 1000 and os.getpid() != here:
            with calls.open("a") as log:
                log.write(f"{os.getpid()}\n")
        return pd.DataFrame(survey[start : start + 500])

    def kill_the_workers(*arguments):
        for worker in client.run(os.getpid).values():  # any may have a copy of the partition
            os.kill(worker, signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
        return count_model(*arguments)

    survey.to_parquet(path := tmp_path / "rows.parquet")
    frame, expected = dd.from_map(partition, range(0, 3000, 500), meta=survey[:0]), fitted(path)
    monkeypatch.setattr("bayeswood.bayes.augmented.count_model", kill_the_workers)
    assert fitted(frame) == expected
    first, second = calls.read_text().split()  # it is read once, and once more to replace it
    assert first != second


def test_text_is_parsed_once(survey, tmp_path, client, monkeypatch):
    survey.to_csv(path := tmp_path / "rows.csv", index=False)

    def remove_the_file(*arguments):
        path.unlink()
        return count_model(*arguments)

    expected = fitted(path)
    monkeypatch.setattr("bayeswood.bayes.augmented.count_model", remove_the_file)
    assert fitted(path, scheduler=client.scheduler.address) == expected


def test_a_scheduler_with_no_workers(survey, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_TO_WAIT", 1)
    survey.to_csv(path := tmp_path / "rows.csv", index=False)
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=0, **settings) as empty,
        pytest.raises(bw.BayeswoodError, match="has no workers. Start one: dask worker tcp"),
    ):
        fitted(path, scheduler=empty.scheduler_address)


def test_workers_with_another_version(survey, client, monkeypatch):
    monkeypatch.setattr(bw, "__version__", "99.0")
    with pytest.raises(bw.BayeswoodError, match=r"another version of bayeswood.*has 99\.0"):
        fitted(dd.from_pandas(survey, npartitions=2))
