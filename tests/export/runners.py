"""Run exports for real. A runner takes many jobs at once, as compilers are slow to start.

A job is a model and some rows. For each row, the answer is the label as text and then the
probabilities and, for a card, the scores; or None if the export refused the row.
"""

import json
import shutil
import sqlite3
import struct
import subprocess
from contextlib import closing
from datetime import date

import duckdb
import numpy as np
import psycopg
import pyarrow as pa
import pytest
from export import interchange
from export.warehouses import run_in_warehouse

PROGRAMS = ("python", "javascript", "csharp", "c")
DATABASES = ("sqlite", "postgresql", "duckdb")
GCC = ("gcc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror")

# The drivers read fields that end in NUL: for each value its name, then a letter for its type
# and its text. An empty field ends a row.
JAVASCRIPT_DRIVER = """
import { readFileSync } from "node:fs";
const PARSE = {
  s: String, b: (text) => text === "True", i: BigInt, d: (text) => new Date(text), x: () => null,
  f: (bits) => new Float64Array(new BigInt64Array([BigInt(bits)]).buffer)[0],
};
for (let job = 0; job < N_JOBS; job++) {
  const model = await import(`./m${job}.mjs`);
  const fields = readFileSync(`m${job}.rows`, "utf8").split("\\0");
  for (let at = 0, entries = []; at < fields.length - 1; ) {
    if (fields[at]) {
      entries.push([fields[at++], PARSE[fields[at][0]](fields[at++].slice(1))]);
      continue;
    }
    const row = Object.fromEntries(entries);
    try {
      const answer = model.predictProba(row);
      const best = model.CLASSES.indexOf(model.predict(row));
      const score = model.score?.(row);
      const scores = typeof score === "number" ? [score]
        : score ? model.CLASSES.map((c) => score[c]) : [];
      console.log(best, ...model.CLASSES.map((c) => answer[c]), ...scores);
    } catch (error) {
      if (!/should be a|lacks too many/.test(error.message)) throw error;
      console.log(-1);
    }
    [at, entries] = [at + 1, []];
  }
}
"""

CSHARP_DRIVER = """
using System; using System.Collections.Generic; using System.Globalization; using System.Linq;
using Row = System.Collections.Generic.IDictionary<string, object>;
static class Driver {
  static object Parse(char kind, string text) =>
    kind == 's' ? text : kind == 'b' ? text == "True" : kind == 'i' ? long.Parse(text)
    : kind == 'n' ? float.Parse(text, CultureInfo.InvariantCulture)
    : kind == 'd' ? DateTime.Parse(text) : kind == 'x' ? DBNull.Value
    : (object)BitConverter.Int64BitsToDouble(long.Parse(text));
  static void Run(int job, IReadOnlyList<string> classes, Func<Row, string> predict,
                  Func<Row, Dictionary<string, double>> predictProba, Func<Row, object> score) {
    var fields = System.IO.File.ReadAllText($"m{job}.rows").Split('\\0');
    var row = new Dictionary<string, object>();
    for (int at = 0; at < fields.Length - 1; at++) {
      if (fields[at].Length > 0) {
        row[fields[at++]] = Parse(fields[at][0], fields[at].Substring(1));
        continue;
      }
      try {
        var answer = predictProba(row);
        Console.Write(classes.ToList().IndexOf(predict(row)) + " " + string.Join(" ",
          classes.Select(c => answer[c].ToString("G17", CultureInfo.InvariantCulture))) + " ");
        var each = score?.Invoke(row) as Dictionary<string, long>;
        Console.WriteLine(
          each == null ? score?.Invoke(row) : string.Join(" ", classes.Select(c => each[c])));
      } catch (FormatException) { Console.WriteLine("-1"); }
      row.Clear();
    }
  }
  static void Main() { CultureInfo.CurrentCulture = new CultureInfo("es-ES"); CALLS }
}
"""

C_DRIVER = r"""
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static char bytes[1 << 24];
#define NO_SCORES(m, n_scores)
#define SCORES(m, n_scores) { \
  long long points[n_scores]; int failed = m##_score(row, n, points); \
  for (int k = 0; !failed && k < n_scores; k++) printf(" %lld", points[k]); }
#define RUN(m, M, MORE, n_scores) { \
  static m##_field row[4096]; double answer[M##_N_CLASSES]; size_t n = 0; \
  FILE *file = fopen(#m ".rows", "rb"); char *end = bytes + fread(bytes, 1, sizeof bytes, file); \
  for (char *at = bytes; at < end; at += strlen(at) + 1) { \
    if (*at) { \
      m##_field field = {at, NULL, NAN}; at += strlen(at) + 1; \
      if (*at == 'f') { long long bits = atoll(at + 1); memcpy(&field.number, &bits, 8); } \
      else if (*at != 'x') field.text = at + 1; \
      row[n++] = field; continue; \
    } \
    int best = m##_predict_proba(row, n, answer); printf("%d", best); \
    for (int k = 0; best >= 0 && k < M##_N_CLASSES; k++) printf(" %.17g", answer[k]); \
    MORE(m, n_scores) puts(""); n = 0; \
  } }
int main(void) { CALLS return 0; }
"""


def run_in(folder, *command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, (done.stdout + done.stderr)[:3000]
    return done.stdout


def score_names(model):
    """The columns of points that a card's export has, and no other model's."""
    if getattr(model._predictor, "scale", None) is None:
        return []
    return ["score"] if len(model.classes) == 2 else [f"score_{c}" for c in model.classes]


def _field(value, language):
    if isinstance(value, np.float32):  # a language that has no such type is given its digits
        return f"{'n' if language == 'csharp' else 's'}{value!s}"
    if isinstance(value, float):
        return f"f{struct.unpack('q', struct.pack('d', value))[0]}"
    return {str: "s", bool: "b", int: "i", date: "d", type(None): "x"}[type(value)] + str(value)


def _write(folder, jobs, language, suffix):
    for n, (model, rows) in enumerate(jobs):
        options = {} if language == "javascript" else {"name": f"m{n}"}
        (folder / f"m{n}.{suffix}").write_bytes(model.export(language, **options).encode())
        text = "".join(
            "".join(f"{name}\0{_field(value, language)}\0" for name, value in row.items()) + "\0"
            for row in rows
        )
        (folder / f"m{n}.rows").write_bytes(text.encode())
    return [f"m{n}.{suffix}" for n in range(len(jobs))]


def _answers(jobs, output):
    lines = iter(output.splitlines())

    def answer(model):
        best, *probabilities = next(lines).split()
        return (str(model.classes[int(best)]), *map(float, probabilities)) if best != "-1" else None

    return [[answer(model) for _ in rows] for model, rows in jobs]


def python_module(model):
    """The names that the Python export defines."""
    names = {}
    exec(compile(model.export("python").encode(), "exported.py", "exec"), names)
    return names


def python(jobs, folder):
    def answer(module, row):
        try:
            score = module["score"](row) if "score" in module else {}
            scores = score.values() if isinstance(score, dict) else [score]
            assert all(type(each) is int for each in scores)
            return (str(module["predict"](row)), *module["predict_proba"](row).values(), *scores)
        except ValueError:
            return None

    modules = [python_module(model) for model, _ in jobs]
    return [[answer(m, row) for row in rows] for m, (_, rows) in zip(modules, jobs, strict=True)]


def javascript(jobs, folder):
    _write(folder, jobs, "javascript", "mjs")
    (folder / "driver.mjs").write_text(JAVASCRIPT_DRIVER.replace("N_JOBS", str(len(jobs))))
    return _answers(jobs, run_in(folder, "node", "driver.mjs"))


def javascript_result(model, expression, folder):
    """The value of an expression that follows the JavaScript export in one module."""
    script = f"{model.export('javascript')}\nconsole.log(JSON.stringify({expression}));"
    (folder / "script.mjs").write_bytes(script.encode())
    return json.loads(run_in(folder, "node", "script.mjs"))


def csharp(jobs, folder):
    files = _write(folder, jobs, "csharp", "cs")
    calls = (
        f"Run({n}, M{n}.Classes, M{n}.Predict, M{n}.PredictProba, "
        + (f"row => M{n}.Score(row));" if score_names(model) else "null);")
        for n, (model, _) in enumerate(jobs)
    )
    (folder / "driver.cs").write_text(CSHARP_DRIVER.replace("CALLS", "\n".join(calls)))
    run_in(folder, "mcs", "-langversion:6", "-warnaserror", "driver.cs", *files)
    return _answers(jobs, run_in(folder, "mono", "driver.exe"))


def c(jobs, folder):
    files = _write(folder, jobs, "c", "c")
    headers = "".join(f'#define M{n}_HEADER\n#include "m{n}.c"\n' for n in range(len(jobs)))
    sizes = enumerate(len(score_names(model)) for model, _ in jobs)
    calls = "\n".join(f"RUN(m{n}, M{n}, {'SCORES' if k else 'NO_SCORES'}, {k})" for n, k in sizes)
    (folder / "driver.c").write_text(headers + C_DRIVER.replace("CALLS", calls))
    run_in(folder, *GCC, "driver.c", *files, "-o", "driver", "-lm")
    return _answers(jobs, run_in(folder, str(folder / "driver")))


def connect(engine, request):
    """A connection to an empty database."""
    if engine == "postgresql":
        url = request.getfixturevalue("postgres_url").replace("+psycopg", "")
        # It is never committed, so its tables go with it. Compiling a long query takes seconds.
        return closing(psycopg.connect(url, options="-c jit=off"))
    return closing({"sqlite": sqlite3, "duckdb": duckdb}[engine].connect(":memory:"))


def load(connection, rows, names, table="data"):
    """Make a table of the rows. A column of mixed types is text."""
    types = {float: "DOUBLE PRECISION", int: "BIGINT", bool: "BOOLEAN", date: "DATE"}
    types[np.float32] = "REAL"
    columns, declared = [], []
    for name in names:
        cells = [row.get(name) for row in rows]
        kinds = {type(cell) for cell in cells if cell is not None}
        kind = types.get(kinds.pop(), "TEXT") if len(kinds) == 1 else "TEXT"
        if kind == "BIGINT" and all(abs(cell or 0) < 2**31 for cell in cells):
            kind = "INTEGER"  # a row of PostgreSQL's must fit in 8 kB
        cells = [float(str(c)) if isinstance(c, np.float32) else c for c in cells]
        columns.append([c if c is None or kind != "TEXT" else str(c) for c in cells])
        declared.append('"{}" {}'.format(name.replace('"', '""'), kind))
    connection.execute(f"DROP TABLE IF EXISTS {table}")
    connection.execute(f"CREATE TABLE {table} ({', '.join(declared)})")
    if isinstance(connection, duckdb.DuckDBPyConnection):
        connection.from_arrow(pa.table(columns, [f"c{n}" for n in range(len(names))])).insert_into(
            table
        )
        return
    is_sqlite = isinstance(connection, sqlite3.Connection)
    insert = f"INSERT INTO {table} VALUES ({', '.join(['?' if is_sqlite else '%s'] * len(names))})"
    cells = [[str(c) if type(c) is date else c for c in row] for row in zip(*columns, strict=True)]
    connection.cursor().executemany(insert, cells)


def _query(connection, model, rows):
    load(connection, rows, model.attributes or ["other"])
    cursor = connection.execute(model.export("sql"))
    assert [each[0] for each in cursor.description] == [
        "prediction",
        *(f"p_{label}" for label in model.classes),
        *score_names(model),
    ]
    return [None if label is None else (str(label), *rest) for label, *rest in cursor.fetchall()]


def run_jobs(target, jobs, request):
    """The answers of one target, for each job."""
    if target in PROGRAMS:
        return globals()[target](jobs, request.getfixturevalue("tmp_path"))
    if target == "onnx":
        return [interchange.onnx(*job) for job in jobs]
    if target in interchange.FORMATS:
        return [interchange.pmml(*job, score_names(job[0]), target) for job in jobs]
    if target not in DATABASES:
        return run_in_warehouse(target, jobs, request)
    with connect(target, request) as connection:
        return [_query(connection, *job) for job in jobs]
