"""Real engines, and tables that hold everything that has tripped an export."""

import datetime as dt
import glob
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
import zipfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import jpmml_evaluator
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import sqlalchemy
from lxml import etree

import skfeatnn

NAMES = {
    "amount": 'amo"unt; --',
    "home": "ho'me `\\ é",
    "months": "select",
    "insured": "label",
}
LEVELS = [
    "o'wn",
    'r"ent\\',
    " free ",
    "free",
    "Aa",
    "AA",
    "ü; --",
    "u; --",
    "5% :x ${y}",
    "",
    None,
]


def draw_table(rng, n, has_times, far):
    """Return a table, with each column's effect on a score."""

    def with_gaps(values):
        return pd.Series(values).mask(rng.random(n) < rng.choice([0, 0.1]))

    start = pd.Timestamp("2021-03-26")
    X = pd.DataFrame(
        {
            "amount": with_gaps(rng.choice([*np.arange(-9, 30) / 10, -999.9, far], n)),
            "months": rng.integers(6, 20, n),
            "home": rng.choice(np.array(LEVELS, object), n),
            "grade": with_gaps(
                pd.Categorical.from_codes(
                    rng.integers(3, size=n), ["low", "mid", "high"], ordered=True
                )
            ),
            "rate": with_gaps(pd.Categorical(rng.choice([0.1, 0.7, 2.0, far], n))),
            "insured": with_gaps(pd.array(rng.random(n) < 0.5, "boolean")),
        }
    )
    if has_times:
        X["day"] = with_gaps(start + pd.to_timedelta(rng.integers(9, size=n), "D"))
        X["seen"] = with_gaps(
            start + pd.to_timedelta(rng.integers(30, size=n) * 1800.25, "s")
        )
        # The clocks change among these.
        hours = start + pd.to_timedelta(40 + rng.integers(20, size=n), "h")
        X["paid"] = with_gaps(hours.tz_localize("UTC").tz_convert("Europe/Paris"))
        X["hour"] = [dt.time(hour) for hour in rng.integers(8, 16, n)]
    codes = [pd.factorize(X[name], sort=name != "home")[0] for name in X]
    high = [own > np.median(own) for own in codes]
    score = sum(rng.choice([-1, 1]) * own / own.std() for own in codes)
    score += 5 * (high[0] & high[rng.integers(1, len(high))])
    return X.rename(columns=NAMES), score


@pytest.fixture
def mixed_case():
    """Return training rows, a noisy score, settings, and new rows with every oddity."""

    def make(seed, has_times=True, dialect=None):
        # MariaDB has no infinity, and no times with a zone.
        rng, far = np.random.default_rng(seed), 99.0 if dialect == "mysql" else np.inf
        X, score = draw_table(rng, 1200, has_times, far)
        X = X.drop(columns=["paid"] * (has_times and dialect == "mysql"))
        codes = {NAMES["amount"]: [-999.9, far]}
        if has_times:
            codes |= {
                name: [X[name].dropna().min()]
                for name in {"day", "seen", "paid"} & {*X}
            }
        new = X[:400].mask(rng.random((400, X.shape[1])) < 0.05)
        new.loc[:20, NAMES["home"]] = "unheard of"
        new["rate"] = new.rate.astype(float).mask(new.index % 20 == 0, 0.3)
        return X, score + rng.logistic(size=len(X)), {"special_codes": codes}, new

    return make


def missing(program):
    needed = os.environ.get("SKFEATNN_NEEDS_PROGRAMS")
    (pytest.fail if needed else pytest.skip)(f"{program} is not installed")


@contextmanager
def server_folder():
    """Yield a short path for a socket, and the user to run as, which is never root."""
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        yield folder, {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}


@pytest.fixture(scope="session")
def postgres():
    """A server that listens only on a socket in a temporary folder."""
    found = [shutil.which("initdb"), *glob.glob("/usr/lib/postgresql/*/bin/initdb")]
    if not any(found):
        missing("PostgreSQL")
    programs = Path(next(filter(None, found))).parent
    with server_folder() as (folder, options):

        def run(program, arguments, *more):
            command = [
                programs / program,
                "-D",
                f"{folder}/data",
                *arguments.split(),
                *more,
            ]
            subprocess.run(command, check=True, **options)

        run("initdb", "-U tests -A trust -E UTF8 --no-locale --no-sync")
        settings = (
            f"-k {folder} -c listen_addresses= -c timezone=Asia/Kolkata -c jit=off"
        )
        run("pg_ctl", "-l log -w start -o", settings)
        yield sqlalchemy.create_engine(
            f"postgresql+psycopg://tests@/postgres?host={folder}",
            poolclass=sqlalchemy.NullPool,
        )
        run("pg_ctl", "-m immediate stop")


@pytest.fixture(scope="session")
def mysql():
    """MariaDB, also on a socket alone."""
    server = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
    if not server:
        missing("MariaDB")
    with server_folder() as (folder, options):
        common = [
            "--no-defaults",
            f"--datadir={folder}/data",
            "--innodb-log-file-size=4M",
        ]
        install = [
            "mariadb-install-db",
            *common,
            "--auth-root-authentication-method=normal",
        ]
        subprocess.run(install, check=True, **options)
        arguments = [
            f"--socket={folder}/socket",
            "--skip-networking",
            "--default-time-zone=+05:30",
        ]
        with subprocess.Popen(
            [server, *common, *arguments], stderr=subprocess.DEVNULL, **options
        ) as process:
            while process.poll() is None and not Path(folder, "socket").exists():
                time.sleep(0.05)
            yield sqlalchemy.create_engine(
                f"mysql+pymysql://root@/test?unix_socket={folder}/socket",
                poolclass=sqlalchemy.NullPool,
            )
            process.kill()


def cells(X):
    return X.astype(object).where(X.notna(), None)


def sqlite_value(value, variant):
    """Store a time as isoformat, pandas or SQLAlchemy do, or midnight as a date."""
    if isinstance(value, dt.time):
        return value.isoformat("microseconds" if variant % 2 else "auto")
    if not isinstance(value, pd.Timestamp):
        return value
    if variant % 4 < 2:
        return value.isoformat("T "[variant % 2])
    value = value if value.tz is None else value.tz_convert(None)
    if variant % 4 == 2:
        return value.isoformat(" ", "microseconds")
    return value.isoformat().removesuffix("T00:00:00")


class Engine:
    """Runs SQL on a table `t`. A variant stores the same rows in other types."""

    def __init__(self, dialect, server=None):
        self.dialect, self.server = dialect, server
        # MariaDB reads no standard SQL.
        self.dialects = [dialect] if dialect == "mysql" else [None, dialect]

    def ask(self, expression, X, variant=0, types=None):
        """Return an expression's value on each row."""
        return self.select(expression, X, variant, types).iloc[:, 0].tolist()

    def select(self, expressions, X, variant=0, types=None):
        sql = f"SELECT {expressions} FROM t ORDER BY place"
        return self.query(sql, X.assign(place=range(len(X))), variant, types)

    def query(self, sql, X, variant=0, types=None):
        types, rows = self.typed_rows(X, variant, types or {})
        mark = "`" if self.dialect == "mysql" else '"'
        names = [mark + name.replace(mark, 2 * mark) + mark for name in X]
        listed = ", ".join(
            f"{name} {kind}" for name, kind in zip(names, types, strict=True)
        )
        with closing(self.connect()) as database:
            cursor = database if self.dialect == "duckdb" else database.cursor()
            cursor.execute(f"CREATE TEMPORARY TABLE t ({listed})")
            if self.dialect == "duckdb":
                texts = [
                    [
                        v
                        if v is None
                        else str(v).removeprefix("b'").removesuffix("'")
                        if isinstance(v, bytes)
                        else str(v)
                        for v in row
                    ]
                    for row in rows
                ]
                cursor.from_df(
                    pd.DataFrame(texts, dtype="string").add_prefix("c")
                ).insert_into("t")
            else:
                marks = ", ".join(
                    ["?" if self.dialect == "sqlite" else "%s"] * len(names)
                )
                cursor.executemany(f"INSERT INTO t VALUES ({marks})", rows)
            cursor.execute(sql)
            return pd.DataFrame(
                [*cursor.fetchall()],
                columns=[each[0] for each in cursor.description],
                dtype=object,
            )

    def connect(self):
        if self.dialect == "duckdb":
            return duckdb.connect().execute("SET TimeZone = 'Asia/Kolkata'")
        return (
            self.server.raw_connection() if self.server else sqlite3.connect(":memory:")
        )

    def typed_rows(self, X, variant, given):
        """Return SQL types and rows, with NaN for some gaps, and varied times."""
        types, rows = {}, cells(X)
        kinds = {
            "f": "DOUBLE PRECISION",
            "i": "SMALLINT",
            "b": "BOOLEAN",
            "m": "INTERVAL",
        }
        kinds["M"] = "DATETIME(6)" if self.dialect == "mysql" else "TIMESTAMP"
        text = "TEXT CHARACTER SET utf8mb4" if self.dialect == "mysql" else "TEXT"
        for name, column in X.items():
            types[name] = kinds.get(
                column.dtype.kind, "TIME" if name == "hour" else text
            )
            if column.dtype.kind == "f" and self.dialect in ("duckdb", "postgres"):
                rows.loc[column.isna() & (X.index % 2 == 0), name] = np.nan
            if column.dtype.kind == "f" and variant % 4 < 2:
                types[name] = "FLOAT" if self.dialect == "mysql" else "REAL"
        if "day" in X and variant % 2:
            types["day"] = "DATE"
        if "paid" in X and self.dialect != "sqlite":
            types["paid"] = "TIMESTAMP" if variant % 2 else "TIMESTAMPTZ"
            rows["paid"] = cells(X.paid.dt.tz_convert(None if variant % 2 else "UTC"))
        rows = [
            [v.item() if isinstance(v, np.generic) else v for v in row]
            for row in rows.values.tolist()
        ]
        if self.dialect == "sqlite":
            rows = [[sqlite_value(value, variant) for value in row] for row in rows]
            types = dict.fromkeys(X, "")
        return (types | given).values(), rows


@pytest.fixture(params=["sqlite", "duckdb", "postgres", "mysql"])
def engine(request):
    is_server = request.param in ("postgres", "mysql")
    return Engine(
        request.param, request.getfixturevalue(request.param) if is_server else None
    )


@pytest.fixture(scope="session")
def pmml():
    """Return a function that validates a document, and scores rows with JPMML."""
    if not shutil.which("java"):
        missing("Java")
    (jar,) = Path(jpmml_evaluator.__file__).parent.glob("*/pmml-model-[0-9]*.jar")
    with zipfile.ZipFile(jar) as archive:
        schema = etree.XMLSchema(etree.fromstring(archive.read("pmml.xsd")))
    # This backend runs Java in a process of its own.
    backend = jpmml_evaluator.make_backend("py4j")

    def score(document, X):
        schema.assertValid(etree.fromstring(document))
        evaluator = jpmml_evaluator.make_evaluator(document, backend=backend)
        names = [field.getName() for field in evaluator.getInputFields()] or [*X]
        rows = cells(X[names]).map(
            lambda v: v.item() if isinstance(v, np.generic) else v
        )
        return evaluator.evaluateAll(rows, parallelism=1)

    yield score
    type(backend).destroyGateway()


@pytest.fixture(scope="session")
def onnx_outputs():
    def run(model, X):
        exported = skfeatnn.to_onnx(model)
        onnx.checker.check_model(exported, full_check=True)
        assert {node.domain for node in exported.graph.node} <= {"", "ai.onnx.ml"}
        session = onnxruntime.InferenceSession(exported.SerializeToString())
        feed = {
            given.name: column.astype(object).fillna("").to_numpy()[:, None]
            if given.type == "tensor(string)"
            else column.astype(float).to_numpy()[:, None]
            for given, (_, column) in zip(
                session.get_inputs(), pd.DataFrame(X).items(), strict=True
            )
        }
        return session.run(None, feed)

    return run
