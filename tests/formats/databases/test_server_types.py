"""What a driver gives in a form of its own is read as from any other source."""

from datetime import time

import pandas as pd
import pyarrow as pa
import pytest
import sqlalchemy
from support import run

import bayeswood as bw
from bayeswood.formats.databases import connection

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")


def connected(url, **options):
    return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, **options).connect()


def test_floats_bits_and_times_of_mysql(mariadb_url):
    with connected(mariadb_url) as held:
        held.exec_driver_sql("CREATE TEMPORARY TABLE own (x FLOAT, b BIT(1), at TIME)")
        held.exec_driver_sql(
            "INSERT INTO own VALUES (1234567, 1, '08:00'), (0.1, 0, '23:59:59'),"
            " (1234568, NULL, NULL), (123456.7, 1, '00:00')"
        )
        found = bw.read(held, query="SELECT * FROM own ORDER BY x; -- in order")
        long = bw.read(held, query="SELECT CAST('125:15' AS TIME) AS at")
    floats = [0.1, 123456.7, 1234567.0, 1234568.0]
    times = [time(23, 59, 59), time(0), time(8), None]
    expected = bw.read(pa.table({"x": floats, "b": [False, True, True, None], "at": times}))
    assert found.to_pydict() == expected.to_pydict()
    assert long.to_pydict() == bw.read({"at": ["125:15:00"]}).to_pydict()


def test_a_table_is_written_in_utf8_whatever_the_database_has(mariadb_url, tmp_path):
    rows = pd.DataFrame({"x": [1, 2, 3, 7, 8, 9], "level": [*"低低低高高高"]})
    url = sqlalchemy.make_url(mariadb_url)
    latin = url.set(drivername="mariadb+pymysql", database=f"{url.database}_latin")
    with connected(url) as held:
        held.exec_driver_sql(f"CREATE DATABASE {latin.database} CHARACTER SET latin1")
    rows.to_csv(tmp_path / "rows.csv", index=False)
    bw.fit(rows, "level", "c45").save(tmp_path / "m.json")
    files = (tmp_path / "m.json", tmp_path / "rows.csv")
    run("predict", *files, "-o", str(latin), "--output-table", "scored")
    assert bw.read(latin, table="scored")["prediction"].to_pylist() == list(rows.level)


def test_a_connection_that_commits_by_itself_is_read_in_batches(postgres_url, monkeypatch):
    monkeypatch.setattr(connection, "BATCH_CELLS", 2)
    with connected(postgres_url, isolation_level="AUTOCOMMIT") as held:
        found = bw.read(held, query="SELECT generate_series(1, 9) AS x;")
        assert found["x"].to_pylist() == list(range(1, 10))
        driver = held.connection.dbapi_connection
        assert driver.autocommit and not driver.info.transaction_status
