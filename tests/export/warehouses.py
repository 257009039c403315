"""Run the dialects: MySQL's on MariaDB, and the others on DuckDB once sqlglot has translated them.

With BAYESWOOD_SPARK set to a Python that has pyspark, Spark's also runs on Spark.
"""

import json
import math
import os
import subprocess
import sys
from contextlib import closing
from datetime import date

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import sqlalchemy
import sqlglot
from sqlglot import expressions

WAREHOUSES = ("mysql", *["spark"] * ("BAYESWOOD_SPARK" in os.environ))
# Each dialect, and sqlglot's name for it.
TRANSLATED = {
    "parsed-sqlserver": "tsql",
    "parsed-bigquery": "bigquery",
    "parsed-snowflake": "snowflake",
    "parsed-spark": "spark",
}
_TYPES = {float: pa.float64(), int: pa.int64(), bool: pa.bool_(), date: pa.date32()}
_TYPES[np.float32] = pa.float32()
_MYSQL_TYPES = {"double": "DOUBLE", "int64": "BIGINT", "bool": "BOOLEAN", "date32[day]": "DATE"}
_MYSQL_TYPES["float"] = "FLOAT"

SPARK_DRIVER = """
import json, sys
from pathlib import Path
from pyspark.sql import SparkSession
local = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1",
         "spark.driver.bindAddress": "127.0.0.1", "spark.sql.shuffle.partitions": "1"}
spark = SparkSession.builder.master("local[1]").config(map=local).getOrCreate()
answers = []
for n in range(int(sys.argv[1])):
    spark.read.parquet(f"{n}.parquet").createOrReplaceTempView("data")
    answers.append(spark.sql(Path(f"{n}.sql").read_bytes().decode()).collect())
Path("answers.json").write_text(json.dumps(answers))
spark.stop()
"""


def dialect_of(target):
    return target.removeprefix("parsed-")


def _table(model, rows):
    """The rows, numbered. A column of mixed types is text."""
    columns = {"line": pa.array(range(len(rows)), pa.int64())}
    for name in model.attributes:
        cells = [row.get(name) for row in rows]
        kinds = {type(cell) for cell in cells if cell is not None}
        kind = _TYPES.get(kinds.pop()) if len(kinds) == 1 else None
        cells = [cell if cell is None or kind else str(cell) for cell in cells]
        columns[name] = pa.array(cells, kind or pa.string())
    return pa.table(columns)


def _mysql(jobs, request):
    def stored(cell):  # it has no NaN and no infinity
        if isinstance(cell, float) and not math.isfinite(cell):
            return None if math.isnan(cell) else math.copysign(sys.float_info.max, cell)
        return cell

    url = request.getfixturevalue("mariadb_url")
    with closing(
        sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).raw_connection()
    ) as c:
        cursor = c.cursor()
        for query, table in jobs:
            columns = (
                f"`{field.name.replace('`', '``')}` {_MYSQL_TYPES.get(str(field.type), 'TINYTEXT')}"
                for field in table.schema
            )
            cursor.execute(
                f"CREATE OR REPLACE TEMPORARY TABLE data ({', '.join(columns)}) ENGINE=Aria"
            )
            rows = [list(map(stored, row.values())) for row in table.to_pylist()]
            cursor.executemany(
                f"INSERT INTO data VALUES ({', '.join(['%s'] * len(rows[0]))})", rows
            )
            cursor.execute(query)
            yield cursor.fetchall()


def _spark(jobs, request):
    folder = request.getfixturevalue("tmp_path")
    for n, (query, table) in enumerate(jobs):
        (folder / f"{n}.sql").write_bytes(query.encode())
        pyarrow.parquet.write_table(table, folder / f"{n}.parquet")
    command = [os.environ["BAYESWOOD_SPARK"], "-c", SPARK_DRIVER, str(len(jobs))]
    settings = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": command[0]}
    settings["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1"  # each query runs only once
    done = subprocess.run(
        command, cwd=folder, env=os.environ | settings, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads((folder / "answers.json").read_text())


def _for_duckdb(node):
    """What sqlglot leaves in the engine's own words."""
    if isinstance(node, expressions.Collate):
        return node.this.transform(_for_duckdb)
    if isinstance(node, expressions.TimeToStr | expressions.Convert):
        value = node.this if isinstance(node, expressions.TimeToStr) else node.expression
        return expressions.cast(value, "TEXT")
    if isinstance(node, expressions.DataType) and node.is_type("float"):
        return expressions.DataType.build("double")
    if isinstance(node, expressions.Like) and "[" in (pattern := node.expression.name):
        this, pattern = node.this.transform(_for_duckdb), pattern.replace("%", ".*")
        test = expressions.func("regexp_full_match", this, expressions.Literal.string(pattern))
        return expressions.not_(test) if node.args.get("negate") else test
    if isinstance(node, expressions.Add) and isinstance(node.expression, expressions.National):
        this, other = (each.transform(_for_duckdb) for each in (node.this, node.expression))
        return expressions.DPipe(this=this, expression=other)
    if isinstance(node, expressions.Add) and node.expression.sql("tsql").startswith("NCHAR"):
        letter = expressions.func("chr", next(node.expression.find_all(expressions.Literal)))
        return expressions.DPipe(this=node.this.transform(_for_duckdb), expression=letter)
    return expressions.Literal.string(node.name) if isinstance(node, expressions.National) else node


def _translated(jobs, key):
    pytest.importorskip("sqlglot", "30.41")  # older ones write the same queries, but misread them
    with closing(duckdb.connect()) as connection:
        for query, table in jobs:
            (tree,) = sqlglot.parse(query, read=key)
            connection.register("data", table)
            text = tree.transform(_for_duckdb, copy=False).sql("duckdb", copy=False, comments=False)
            yield connection.execute(text).fetchall()


def run_in_warehouse(target, jobs, request, **options):
    """The answers, as `runners.run_jobs` gives them."""
    options |= {"dialect": dialect_of(target), "sql_keep": "line"}
    jobs = [(model.export("sql", **options), _table(model, rows)) for model, rows in jobs]
    if target in TRANSLATED:
        found = _translated(jobs, TRANSLATED[target])
    else:
        found = {"mysql": _mysql, "spark": _spark}[target](jobs, request)
    return [
        [None if label is None else (str(label), *rest) for _, label, *rest in sorted(rows)]
        for rows in found
    ]
