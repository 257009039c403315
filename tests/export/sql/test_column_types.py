"""On the very table that was fitted, exported SQL agrees with the library, whatever its types."""

import sqlite3
from contextlib import closing
from itertools import product

import duckdb
import numpy as np
import pytest
import sqlalchemy
from numpy.testing import assert_allclose

import bayeswood as bw
from bayeswood.schema.coder import numbers_of

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")

each = dict.fromkeys
WHOLE, TENTHS = ["1", "2", "3", "40"], ["0.1", "0.2", "0.3", "16.7"]
WORDS = ["a", "A", "a ", "á"]
DAYS = ["1969-12-31", "2000-02-29", "2024-01-30", "2024-01-31"]
MOMENTS = [
    "1969-12-31 23:59:59.5",
    "2000-02-29 00:00:00",
    "2024-01-30 23:30:00",
    "2024-01-31 08:00:00",
]
TIMES = ["00:00:00", "04:05:06.5", "04:05:07", "23:59:59"]
SPANS = [
    "-3 days -00:00:00.25",
    "30:00:00.000001",
    "1 year 2 months -3 days",
    "-13 months 01:02:03",
]
UUIDS = [f"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1{n}" for n in range(4)]
JSON = ['{"a": 1}', '{"b":[1,2]}', '"x"', "true"]
COMMON = {
    **each(["smallint", "integer", "bigint"], WHOLE),
    **each(["real", "double precision", "numeric(10, 1)"], TENTHS),
    "numeric(38, 18)": ["1234567.1", "1234567.3", "98765.4321", "0.07"],
    "numeric(20)": [f"1234567890123456789{n}" for n in range(4)],
    **each(["text", "varchar(5)"], WORDS),
    "char(5)": ["a", "A", "ab", "abcde"],
    "boolean": ["true", "false", "true", "false"],
    "date": DAYS,
    "uuid": UUIDS,
    "json": JSON,
    "time": TIMES,
    **each(["timestamp", "timestamptz"], MOMENTS),
}
SERVERS = {
    "interval": SPANS,
    "timetz": [f"{time}+02" for time in TIMES],
    "float8": ["NaN", "-Infinity", "0.30000000000000004", "0.3"],
    "mood": ["sad", "ok", "glad", "OK"],
}
TYPES = {
    "sqlite": COMMON
    | {
        **each(["text collate nocase", "text collate rtrim"], WORDS),
        "text ": ["31/01/2024", "01/02/2024", "13/02/2024", "01/03/2024"],
        "double": [0.1 + 0.2, 0.3, 1 / 3, 0.3333333333333333 + 1e-16],
        "blob": [b"ab", b"\xff\x00", b"\xff\x01", b"it's"],
        "": [1, "one", 2.5, "1x"],
    },
    "postgresql": COMMON
    | SERVERS
    | {
        **each(["text collate blind", "name"], WORDS),
        **each(["oid", "xid", "positive", "numeric"], WHOLE),
        "money": ["0.10", "-2.50", "1200", "1234567.89"],
        '"char"': [*"abcd"],
        "bytea": ["ab", "\\xff00", "\\xff01", ""],
        "jsonb": JSON,
        "xml": [f"<a>{n}</a>" for n in range(4)],
        **each(["bit(2)", "varbit"], ["00", "01", "10", "11"]),
        **each(["inet", "cidr"], ["10.0.0.1", "10.0.0.0/8", "::1", "::ffff:1.2.3.4"]),
        **each(["macaddr", "macaddr8"], [f"08:00:2b:01:02:0{n}" for n in range(4)]),
        **each(["integer[]", "text[]"], ["{}", "{1}", "{1,2}", "{1,NULL}"]),
        **each(["int4range", "numrange"], ["empty", "[1,5)", "(1,9]", "[2,)"]),
        "daterange": [f"[{day},)" for day in DAYS],
        "int4multirange": ["{}", "{[1,5)}", "{[1,2),[4,5)}", "{[2,)}"],
        **each(["point", "pair"], [f"({n},1)" for n in range(4)]),
        **each(["box", "lseg", "line", "path", "polygon"], [f"({n},1),(5,6)" for n in range(4)]),
        "circle": [f"<(0,0),{n}>" for n in range(4)],
        **each(["tsvector", "tsquery"], [*"abcd"]),
        "pg_lsn": [f"0/{n}" for n in range(4)],
    },
    "duckdb": COMMON
    | SERVERS
    | {
        **each(["tinyint", "utinyint", "usmallint", "uinteger", "ubigint"], WHOLE),
        **each(["hugeint", "uhugeint", "bignum"], [*WHOLE[:3], str(2**126)]),
        **each(["text collate nocase", "text collate noaccent"], WORDS),
        **each(["timestamp_s", "timestamp_ms", "timestamp_ns"], MOMENTS),
        "blob": ["ab", "\\xff\\x00", "\\xff\\x01", "\\x27"],
        "bit": ["00", "01", "1", "11"],
        **each(["integer[]", "integer[2]"], ["[0,1]", "[1,1]", "[1,2]", "[1,NULL]"]),
        "struct(a integer)": [f"{{a: {n}}}" for n in range(4)],
        "map(text, integer)": [f"{{a={n}}}" for n in range(4)],
        "union(n integer, t text)": [*"abcd"],
    },
    "mysql": {
        **{
            kind: COMMON[kind]
            for kind in COMMON
            if kind not in ("boolean", "timestamp", "timestamptz")
        },
        **each(["tinyint", "mediumint", "bigint unsigned"], WHOLE),
        "boolean": [1, 0, 1, 0],
        "float": TENTHS,
        "float ": ["1234567", "1234568", "123456.7", "0.12345679"],
        "bit(1)": [1, 0, 1, 0],
        "year": ["1999", "2000", "2001", "2024"],
        "datetime(3)": MOMENTS,
        "varchar(5) character set latin1": WORDS,
        "enum('sad', 'ok', 'glad', 'x')": ["sad", "ok", "glad", "x"],
        "set('a', 'b')": ["", "a", "b", "a,b"],
    },
}
SETUP = {
    "duckdb": [
        "CREATE TYPE mood AS ENUM ('sad', 'ok', 'glad', 'OK')",
        "SET TimeZone = 'America/Lima'",
    ],
    "postgresql": [
        "CREATE TYPE mood AS ENUM ('sad', 'ok', 'glad', 'OK')",
        "CREATE TYPE pair AS (a integer, b integer)",
        "CREATE DOMAIN positive AS integer CHECK (VALUE > 0)",
        "CREATE COLLATION blind"
        " (provider = icu, locale = 'und-u-ks-level1', deterministic = false)",
        "SET TIME ZONE 'America/Lima'",
    ],
}


@pytest.fixture(params=TYPES)
def database(request):
    """The engine's name, a connection to it, and a function that runs a statement."""
    engine = request.param
    if engine in ("sqlite", "duckdb"):
        connection = (sqlite3 if engine == "sqlite" else duckdb).connect(":memory:")
        execute = connection.execute
    else:
        url = request.getfixturevalue("mariadb_url" if engine == "mysql" else "postgres_url")
        connection = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect()
        execute = connection.execution_options(no_parameters=True).exec_driver_sql
    with closing(connection):
        for statement in SETUP.get(engine, ()):
            execute(statement)
        yield engine, connection, execute


def literal(value):
    if isinstance(value, bytes):
        return f"X'{value.hex()}'"
    return "NULL" if value is None else f"'{value}'" if isinstance(value, str) else repr(value)


def test_every_column_type(database):
    """A cut lies on each value, and every column moves the answer, so any misread shows."""
    engine, connection, execute = database
    types, rng = TYPES[engine], np.random.default_rng(0)
    names = {f"c{n}": kind for n, kind in enumerate(types)}
    columns = ", ".join(f"{name} {kind}" for name, kind in names.items())
    execute(f"CREATE TEMPORARY TABLE typed (line integer, y integer, {columns})")
    for line in range(40):
        cells = (
            [*values, None][(line + rng.integers(5) * (line > 4)) % 5] for values in types.values()
        )
        execute(f"INSERT INTO typed VALUES ({line}, {line % 3}, {', '.join(map(literal, cells))})")
    source = {"table": "typed"}

    def check(model, dialect):
        query = model.export("sql", sql_table="typed", dialect=dialect)
        found = [row[2:] for row in sorted(execute(query).fetchall())]
        expected = model.predict_proba(connection, strict=True, **source)
        assert_allclose(np.array(found, float), expected, rtol=1e-9)

    rows, cuts = bw.read(connection, **source), {}
    for column in bw.fit(connection, "y", "nb", id="line", **source)._schema.attributes:
        if column.kind.is_quantity:
            values = numbers_of(rows[column.name], column)
            values = values[np.isfinite(values)]
            cuts[column.name] = np.unique([values, np.nextafter(values, -np.inf)]).tolist()
            assert len(cuts[column.name]) > 1, names[column.name]
    model = bw.fit(connection, "y", "nb", id="line", cuts=cuts, **source)
    assert model.attributes == list(names)
    for name in (name for name, kind in names.items() if kind == "money"):
        assert set(rows[name].drop_null().to_pylist()) == set(map(float, types["money"]))
    as_levels = [name for name, kind in names.items() if kind not in ("interval", "float8")]
    as_levels = [name for name in as_levels if not names[name].startswith(("timestamp", "double"))]
    levels = bw.fit(connection, "y", "nb", id="line", nominal=as_levels, **source)
    for one in (model, levels):
        check(one, "mysql" if engine == "mysql" else None)
    check(model, engine)
    if engine == "postgresql":
        days = [name for name, kind in names.items() if kind.startswith(("date", "timestamp"))]
        others = [name for name in names if name not in days or names[name] == "daterange"]
        dated = bw.fit(connection, "y", "nb", id="line", ignore=others, bins=4, **source)
        queries = [dated.export("sql", sql_table="typed", dialect=each) for each in (None, engine)]
        expected = execute(queries[0]).fetchall()
        for style, query in product(("SQL, DMY", "SQL, MDY", "German", "Postgres"), queries):
            execute(f"SET LOCAL DateStyle = '{style}'")
            assert execute(query).fetchall() == expected, style


def test_a_collation_does_not_make_an_unseen_value_a_level(database):
    engine, _, execute = database
    model = bw.fit({"soil": ["clay", "sand"] * 4, "y": [0, 1] * 4}, "y", "nb")
    collation = {"postgresql": "blind", "mysql": "utf8mb4_general_ci"}.get(engine, "NOCASE")
    execute(f"CREATE TEMPORARY TABLE soils (soil TEXT COLLATE {collation})")
    execute("INSERT INTO soils VALUES ('CLAY')")
    query = model.export("sql", sql_table="soils", dialect="mysql" if engine == "mysql" else None)
    assert execute(query).fetchone()[1:] == pytest.approx((0.5, 0.5))
