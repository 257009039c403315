"""Reading never writes, writing never replaces what is read, and a failure takes back only its own.

Each law runs on real SQLite, DuckDB, PostgreSQL and MariaDB.
"""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import duckdb
import pytest
import sqlalchemy
from support import run

import bayeswood as bw
from bayeswood.api.models import predictions
from bayeswood.datasets import dataset
from bayeswood.formats.databases import connected

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
ROWS = [{"ref": n, "x": n % 7, "u": "pqr"[n % 3], "y": "ab"[n % 5 < 2]} for n in range(30)]
MODEL = bw.fit(ROWS, "y", "nb", id="ref")
ENGINES = ("sqlite", "duckdb", "postgres", "mariadb")
SCORED = "ref INT PRIMARY KEY, prediction VARCHAR(9), p_a FLOAT8, p_b FLOAT8"
CSV = "".join(",".join(map(str, row)) + "\n" for row in [ROWS[0], *map(dict.values, ROWS)])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MODEL.save("m.json")
    Path("rows.csv").write_text(CSV)


class Database:
    """A database with the table loans, a view of it, and a view of that view."""

    def __init__(self, engine, address, schema):
        self.engine, self.address, self.schema = engine, address, schema

    def fill(self):
        self.sql(
            "CREATE TABLE loans (ref INT, x INT, u VARCHAR(9), y VARCHAR(9))",
            f"INSERT INTO loans VALUES {', '.join(str((*row.values(),)) for row in ROWS)}",
            "CREATE VIEW recent AS SELECT * FROM loans",
            "CREATE VIEW latest AS SELECT * FROM recent",
        )
        return self

    @contextmanager
    def held(self, **how):
        """A connection such as a caller may have."""
        if self.engine == "duckdb":
            with closing(duckdb.connect(self.address)) as connection:
                yield connection
            return
        url = f"sqlite:///{self.address}" if self.engine == "sqlite" else self.address
        with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, **how).connect() as held:
            yield held

    def sql(self, *statements):
        """The rows of the last."""
        with self.held(isolation_level="AUTOCOMMIT") as connection:
            for statement in statements:
                rows = send(connection, statement)
            return rows

    def state(self):
        """Each table's rows, and the files."""
        with self.held() as connection:
            listing = "SELECT table_name FROM information_schema.tables"
            listing += f" WHERE table_schema = '{self.schema}' AND table_type = 'BASE TABLE'"
            if self.engine == "sqlite":
                listing = "SELECT name FROM sqlite_master WHERE type = 'table'"
            names = [name for (name,) in send(connection, listing)]
            rows = {n: sorted(send(connection, f"SELECT * FROM {n}"), key=str) for n in names}
        return rows, set(Path().iterdir())

    def aliases(self):
        """Other addresses of it."""
        if self.engine == "postgres":
            return [self.address.replace("127.0.0.1", "localhost")]
        if self.engine == "mariadb":
            return [self.address.replace("mysql+", "mariadb+") + "&charset=utf8mb4"]
        Path("soft.db").symlink_to(self.address)
        os.link(self.address, "hard.db")
        more = ["sqlite:///bank.db?timeout=5", "sqlite:///file:bank.db?mode=rw&uri=true"]
        own = ["soft.db", "hard.db", f"{self.engine}:///{Path.cwd()}/bank.db"]
        return own + more if self.engine == "sqlite" else own

    def predict(self, *source, to="scored", how="replace"):
        words = ["-o", self.address, "--output-table", to, "--if-exists", how]
        return run("predict", "m.json", *(source or ["rows.csv"]), *words)


def send(connection, statement):
    if isinstance(connection, duckdb.DuckDBPyConnection):
        return connection.execute(statement).fetchall()
    result = connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
    return list(map(tuple, result)) if result.returns_rows else None


@pytest.fixture(params=ENGINES)
def db(request):
    if request.param in ("sqlite", "duckdb"):
        return Database(request.param, "bank.db", "main").fill()
    url, name = request.getfixturevalue(f"{request.param}_url"), f"own_{os.urandom(4).hex()}"
    Database(request.param, url, "").sql(f"CREATE SCHEMA {name}")
    if request.param == "postgres":
        return Database("postgres", f"{url}?options=-csearch_path%3D{name}", name).fill()
    address = f"{url.partition('@/')[0]}@/{name}?{url.partition('?')[2]}"
    return Database("mariadb", address, name).fill()


WRITING = {
    "all": [
        *("DELETE FROM loans", "DROP TABLE loans", "TRUNCATE loans", "DELETE FROM loans; COMMIT"),
        "SELECT 1; COMMIT; DELETE FROM loans; COMMIT",
        "/* SELECT */ UPDATE loans SET x = 0 RETURNING *",
        "WITH gone AS (DELETE FROM loans RETURNING *) SELECT * FROM gone",
        "WITH one AS (SELECT 1) DELETE FROM loans RETURNING *",
        "WITH one AS (SELECT 1) INSERT INTO loans SELECT * FROM loans",
        *("SELECT * INTO copy FROM loans", "EXPLAIN ANALYZE DELETE FROM loans", "CALL f()", ";"),
    ],
    "sqlite": [
        *("PRAGMA user_version = 3", "ATTACH 'new.db' AS new", "VACUUM INTO 'new.db'"),
        "SELECT '\\'; DELETE FROM loans --'",
    ],
    "duckdb": [
        *("COPY loans TO 'new.csv'", "EXPORT DATABASE 'new'", "ATTACH 'new.db'"),
        "FROM query('FROM checkpoint()')",
        *("SELECT nextval('s')", "FROM enable_logging(storage_path = 'new')", "FROM checkpoint()"),
    ],
    "postgres": [
        *(
            "SELECT nextval('s')",
            "SELECT pg_catalog.\"setval\" /**/ ('s', 9)",
            "SELECT lo_create(0)",
        ),
        *("SELECT '\\'; DELETE FROM loans --'", "SELECT 1 AS a$$; DELETE FROM loans --$$"),
        *("SELECT 1 --\r; DELETE FROM loans", "SELECT 1 /* /* */ ' */; DELETE FROM loans --'"),
    ],
    "mariadb": [
        *("SELECT 1 INTO OUTFILE 'new'", "SELECT 1--1 INTO OUTFILE 'new'", "SELECT 1.INTO @a"),
        *("SELECT 1 /*!INTO OUTFILE 'new'*/", "/*M!999999 SELECT */ TRUNCATE loans"),
        *("SELECT '\\'' INTO OUTFILE 'new' -- '", "SELECT NEXT VALUE FOR s", "SELECT nextval(s)"),
    ],
}
HONEST = {
    "all": [
        "-- it's; all\nSELECT * FROM loans; -- done; really",
        "/* DELETE; */ WITH a AS (SELECT * FROM latest) SELECT * FROM a;;\n",
        "SELECT * FROM loans WHERE u NOT LIKE '%; DROP :x %s ''INTO'' ?' AND ref % 1 = 0",
        "SELECT replace(u, 'p', 'q') AS \"into; update\", x AS updated FROM loans",
    ],
    "sqlite": ["SELECT u AS [a;b], x AS `c;'` FROM loans WHERE u NOT GLOB '\\'"],
    "duckdb": [
        *("FROM loans SELECT * EXCLUDE (x) WHERE u <> $a$;'$a$", "FROM loans WHERE u <> E'\\';'"),
        *("PIVOT loans ON u USING sum(x)", "FROM query('FROM loans')"),
    ],
    "postgres": [
        *("TABLE loans", "(SELECT x::text, random() AS update FROM loans WHERE u <> $$;'$$)"),
        "SELECT * FROM loans /* a /* b; */ c; */ WHERE u NOT IN ('\\', E'\\';') AND x # 9 >= 0",
    ],
    "mariadb": [
        "SELECT /*!40001 SQL_NO_CACHE */ insert(u, 1, 0, 'a\\';') AS `a;` FROM loans # it's;",
        'SELECT @n := x AS n FROM loans WHERE u <> "a\\";" LIMIT 99 ROWS EXAMINED 9999',
    ],
}


def test_a_query_that_writes_is_refused_before_it_runs(db):
    before = db.state()
    for query in WRITING["all"] + WRITING[db.engine]:
        with pytest.raises(bw.BayeswoodError, match="^The query"):
            bw.read(db.address, query=query)
    assert db.state() == before


def test_an_honest_query_is_read(db):
    for query in HONEST["all"] + HONEST[db.engine]:
        assert len(bw.read(db.address, query=query)) == len(ROWS), query


def add_view_that_writes(db):
    call = "nextval(s)" if db.engine == "mariadb" else "nextval('s')"
    db.sql("CREATE SEQUENCE s", f"CREATE VIEW counting AS SELECT {call} AS n")


def test_the_engine_refuses_what_the_check_cannot_see(db):
    unseen = ["DELETE FROM loans", "DROP TABLE loans"]
    unseen += ["VACUUM INTO 'new.db'", "ATTACH 'new.db' AS new"] if db.engine == "sqlite" else []
    if db.engine != "sqlite":
        add_view_that_writes(db)
        unseen.append("SELECT * FROM counting")

    def check(given):
        for statement in unseen:
            refused = pytest.raises(bw.BayeswoodError, match="Cannot read")
            with refused, connected(given) as connection:
                connection.rows(statement)

    before = db.state()
    check(db.address)
    for how in ({}, {"isolation_level": "AUTOCOMMIT"}):
        with db.held(**how) as held:
            check(held)
            assert len(bw.read(held, table="loans")) == len(ROWS)
            send(held, "UPDATE loans SET x = x")  # the caller can still write
    assert db.state() == before


def test_a_callers_transaction_goes_on(db):
    if db.engine != "sqlite":
        add_view_that_writes(db)
    with db.held() as held:
        if db.engine == "duckdb":
            held.begin()
        send(held, "DELETE FROM loans WHERE ref > 9")
        assert len(bw.read(held, table="loans")) == 10
        with pytest.raises(bw.BayeswoodError):
            bw.read(held, query="SELECT absent FROM loans")
        if db.engine != "sqlite":
            with pytest.raises(bw.BayeswoodError, match="nextval"):
                bw.read(held, table="counting")
        send(held, "DELETE FROM loans WHERE ref > 4")
        held.commit()
    assert db.sql("SELECT count(*) FROM loans") == [(5,)]


def test_reading_makes_no_file():
    urls = ["sqlite:///a.db", "sqlite:///a.db?timeout=5", "sqlite:///file:a.db?uri=true"]
    for given in (*urls, "a.db", "duckdb:///a.db", sqlalchemy.create_engine(urls[0])):
        with pytest.raises(bw.BayeswoodError, match="no file"):
            bw.read(given, query="SELECT 1")
    assert not Path("a.db").exists()


def test_the_table_that_is_read_is_not_written_over(db):
    db.sql("CREATE TABLE other AS SELECT * FROM loans")
    upper = "loans" if db.engine == "mariadb" else "LOANS"
    sources = [[alias, "--table", "loans"] for alias in db.aliases()]
    sources += [[db.address, "--table", name] for name in ("latest", f"{db.schema}.loans")]
    queries = [f"SELECT * FROM {upper}", "WITH a AS (SELECT * FROM latest) SELECT * FROM a"]
    queries += ["SELECT other.* FROM other JOIN loans USING (ref)"]
    queries += ["SELECT * FROM other WHERE ref < (SELECT count(*) FROM recent)"]
    if db.engine == "postgres":
        body = "BEGIN RETURN (SELECT count(*) FROM loans); END"
        db.sql(f"CREATE FUNCTION size() RETURNS int LANGUAGE plpgsql AS '{body}'")
    elif db.engine == "mariadb":
        db.sql("CREATE FUNCTION size() RETURNS int RETURN (SELECT count(*) FROM loans)")
    elif db.engine == "duckdb":
        db.sql("CREATE MACRO size() AS (SELECT count(*) FROM loans)")
    queries += [] if db.engine == "sqlite" else ["SELECT * FROM other WHERE ref < size()"]
    before = db.state()
    for source in (*sources, *([db.address, "--query", query] for query in queries)):
        assert "The input reads" in db.predict(*source, to="loans").stderr, source
    names = [f"{db.schema}.loans", *(["LOANS"] if db.schema == "main" else [])]
    for name in (*names, "recent"):
        for how in ("replace", "append"):
            result = db.predict(db.address, "--table", "loans", to=name, how=how)
            assert "The input reads" in result.stderr, (name, how)
    assert db.state() == before


def test_a_table_that_is_not_read_is_replaced(db):
    db.sql("CREATE TABLE scored (old INT)")
    for query in (
        "SELECT *, 1 AS scored FROM latest WHERE u <> 'scored' AND ref < 20",
        "WITH scored AS (SELECT * FROM loans) SELECT * FROM scored WHERE ref < 20",
        "SELECT * FROM loans AS scored WHERE scored.ref < 20",
    ):
        assert db.predict(db.address, "--query", query).exit_code == 0, query
    rest = "SELECT * FROM loans WHERE ref NOT IN (SELECT ref FROM scored)"
    assert "The input reads" in db.predict(db.address, "--query", rest).stderr
    assert db.predict(db.address, "--query", rest, how="append").exit_code == 0
    found = bw.read(db.address, query="SELECT * FROM scored ORDER BY ref")
    assert found["p_a"] == MODEL.predict_table(ROWS)["p_a"]


def attachments(db):
    """Statements, each of which hangs something on the table scored."""
    found = ["CREATE INDEX by_ref ON scored (ref)", "CREATE VIEW seen AS SELECT ref FROM scored"]
    return (
        found
        + {
            "sqlite": ["CREATE TRIGGER t AFTER INSERT ON scored BEGIN SELECT 1; END"],
            "duckdb": ["COMMENT ON TABLE scored IS 'kept'"],
            "mariadb": ["CREATE TRIGGER t BEFORE INSERT ON scored FOR EACH ROW SET @n = 1"],
            "postgres": [
                *("GRANT SELECT ON scored TO PUBLIC", "GRANT SELECT (ref) ON scored TO PUBLIC"),
                "ALTER TABLE scored ENABLE ROW LEVEL SECURITY",
                "CREATE POLICY p ON scored USING (true)",
            ],
        }[db.engine]
    )


def definition(db):
    """What the engine says of the table scored. A table that is made anew has another number."""
    return db.sql(
        {
            "sqlite": "SELECT sql FROM sqlite_master",
            "duckdb": "SELECT sql, comment, index_count FROM duckdb_tables()",
            "postgres": "SELECT 'scored'::regclass::oid",
            "mariadb": "SELECT index_name FROM information_schema.statistics"
            " WHERE table_schema = database() UNION SELECT trigger_name"
            " FROM information_schema.triggers WHERE trigger_schema = database()",
        }[db.engine]
    )


def test_replacing_keeps_what_is_attached_or_refuses(db):
    for statement in attachments(db):
        db.sql("DROP VIEW IF EXISTS seen", "DROP TABLE IF EXISTS scored")
        db.predict()
        db.sql(statement, "UPDATE scored SET prediction = 'old'")
        before, defined = db.state(), definition(db)
        assert "differ in the columns 'reason_1'" in db.predict("rows.csv", "--reasons", 1).stderr
        assert db.state() == before
        assert db.predict().exit_code == 0 and definition(db) == defined, statement
        assert db.sql("SELECT count(*), max(prediction) <> 'old' FROM scored") == [(30, True)]


def test_columns_that_fill_themselves_agree_and_those_that_round_do_not(db):
    db.sql(f"CREATE TABLE scored ({SCORED}, batch INT DEFAULT 7)")
    assert db.predict().exit_code == 0
    assert db.sql("SELECT sum(ref), min(batch) FROM scored") == [(435, 7)]
    assert "is a view" in db.predict(to="recent").stderr
    if db.engine != "sqlite":
        db.sql(f"CREATE TABLE whole ({SCORED.replace('FLOAT8', 'INT')})")
        assert "differ in the columns 'p_a', 'p_b'" in db.predict(to="whole").stderr


@pytest.mark.parametrize("action", ["", "ON DELETE CASCADE"])
def test_rows_that_refer_to_the_table_are_kept(db, action):
    action = "" if db.engine == "duckdb" else action  # it has none
    db.sql(
        f"CREATE TABLE scored ({SCORED})",
        f"CREATE TABLE calls (ref INT, FOREIGN KEY (ref) REFERENCES scored (ref) {action})",
        "INSERT INTO scored (ref) VALUES (3), (4), (77), (78)",
        "INSERT INTO calls VALUES (3), (77), (NULL)",
    )
    before = db.state()
    assert "foreign key of 'calls'" in db.predict().stderr and db.state() == before
    db.sql("DELETE FROM calls WHERE ref = 77")
    assert db.predict().exit_code == 0
    assert db.state()[0]["calls"] == [(3,), (None,)] and db.state()[0].keys() == before[0].keys()
    found = db.sql("SELECT ref, p_a FROM scored ORDER BY ref")
    assert found == list(enumerate(MODEL.predict_table(ROWS)["p_a"].to_pylist()))


@pytest.mark.parametrize("db", ["sqlite", "postgres", "mariadb"], indirect=True)
def test_a_trigger_is_not_made_to_delete_other_rows(db):
    db.predict()
    code = {"sqlite": "BEGIN DELETE FROM loans; END", "mariadb": "DELETE FROM loans"}
    if db.engine == "postgres":
        body = "BEGIN DELETE FROM loans; RETURN NULL; END"
        db.sql(f"CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS '{body}'")
    action = code.get(db.engine, "EXECUTE FUNCTION f()")
    db.sql(f"CREATE TRIGGER t AFTER DELETE ON scored FOR EACH ROW {action}")
    before = db.state()
    assert "through 'TRIGGER t'" in db.predict().stderr and db.state() == before


def at_third_batch(monkeypatch, happen):
    """Two batches have been written by then."""

    def watched(fitted, dataset, schema, work, write):
        def counted(rows):
            if next(calls) == 3:
                happen()
            write(rows)

        score(fitted, dataset, schema, work, counted)

    score, calls = predictions.score, count(1)
    monkeypatch.setattr(dataset.Dataset, "_slice_rows", lambda self, width: 8)
    monkeypatch.setattr(predictions, "score", watched)


def interrupt():
    raise KeyboardInterrupt


def test_an_interrupted_run_leaves_the_database_as_it_was(db, monkeypatch):
    db.sql(f"CREATE TABLE scored ({SCORED})", "INSERT INTO scored (ref) VALUES (99)")
    cases = [("scored", "replace"), ("scored", "append"), ("new", "fail")]
    if db.engine == "mariadb":
        db.sql(f"CREATE TABLE plain ({SCORED}) ENGINE MyISAM")
        assert "no transactions" in db.predict(to="plain").stderr
        cases.append(("plain", "append"))
    before = db.state()
    for to, how in cases:
        with monkeypatch.context() as patch:
            at_third_batch(patch, interrupt)
            assert db.predict(to=to, how=how).exit_code == 130
        assert db.state() == before


@pytest.mark.parametrize("fails", [True, False])
@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_a_file_that_another_job_makes_meanwhile_is_kept(engine, fails, monkeypatch):
    def other_job():
        new.sql("CREATE TABLE other AS SELECT 1")
        if fails:
            interrupt()

    new, before = Database(engine, f"new.{engine}", "main"), set(Path().iterdir())
    at_third_batch(monkeypatch, other_job)
    new.predict()
    tables, files = new.state()
    assert files == before | {Path(new.address)}
    assert {n: len(r) for n, r in tables.items()} == {"other": 1} | (
        {} if fails else {"scored": 30}
    )


def test_no_command_writes_over_a_file_that_it_reads():
    Path("parts").mkdir()
    Path("parts/_SUCCESS").touch()
    for name in ("parts/a.csv", "parts/importance.svg", "arcs.csv"):
        Path(name).write_text("from,to\nx,y\n" if name == "arcs.csv" else CSV)
    Path("soft.csv").symlink_to("rows.csv")
    os.link("rows.csv", "hard.csv")
    MODEL.save("model")
    Path("importance.svg").write_bytes(Path("model").read_bytes())
    with closing(sqlite3.connect("store")) as lite:
        lite.execute("CREATE TABLE t AS SELECT 1 AS x, 'p' AS u")
    with closing(duckdb.connect("empty.duckdb")) as duck:
        duck.execute("CREATE VIEW outer_rows AS FROM 'rows.csv'")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    for line in (
        *(f"predict m.json rows.csv -o {name}.csv" for name in ("soft", "hard", "parts/../rows")),
        *(f"predict m.json {data} -o parts/a.csv" for data in ("parts", "parts/*.csv")),
        "predict m.json sqlite:///store -o store",
        "predict m.json empty.duckdb -o rows.csv",
        "show model --report model",
        "evaluate parts/a.csv -t y -m nb --test rows.csv -o soft.csv",
        "validate m.json parts/a.csv --reference rows.csv -o hard.csv",
        "network bootstrap rows.csv --repeats 2 --required arcs.csv --arcs arcs.csv",
        "plot importance.svg --figures .",
    ):
        assert "is the input" in run(*line.split()).stderr, line
    with Path("rows.csv").open() as rows:
        command = [sys.executable, "-m", "bayeswood", "predict", "m.json", "-", "-o", "rows.csv"]
        assert b"is the input" in subprocess.run(command, stdin=rows, capture_output=True).stderr
    assert {path: path.read_bytes() for path in before} == before


def test_a_program_does_not_save_over_its_table():
    result = bw.evaluate("rows.csv", "y", "nb", folds=2)
    Path("soft.csv").symlink_to("rows.csv")
    for name in ("rows.csv", "soft.csv"):
        with pytest.raises(bw.BayeswoodError, match="is the input"):
            result.save(name)
    assert Path("rows.csv").read_text() == CSV
    for _ in range(2):  # what it wrote itself may be read, and written again
        result.save("out.csv")
        assert len(bw.read("out.csv"))
