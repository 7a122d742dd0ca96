"""Real engines, and tables that hold everything that has tripped an export."""

import datetime as dt
import glob
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest

NAMES = {
    "amount": 'amo"unt; --',
    "home": "ho'me `\\ é",
    "months": "select",
    "insured": "label",
}
LEVELS = ["o'wn", 'r"ent\\', " free ", "free", "Aa", "AA", "ü; --", "", None]


def draw_table(rng, n, has_times=True):
    """Return a table, with each column's effect on a score."""

    def with_gaps(values):
        return pd.Series(values).mask(rng.random(n) < rng.choice([0, 0.1]))

    start = pd.Timestamp("2021-03-26")
    X = pd.DataFrame(
        {
            "amount": with_gaps(rng.choice([*np.arange(-9, 30) / 10, -999, np.inf], n)),
            "months": rng.integers(6, 20, n),
            "home": rng.choice(np.array(LEVELS, object), n),
            "grade": with_gaps(
                pd.Categorical.from_codes(
                    rng.integers(3, size=n), ["low", "mid", "high"], ordered=True
                )
            ),
            "rate": with_gaps(pd.Categorical(rng.choice([0.1, 0.7, 2.0, np.inf], n))),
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

    def make(seed, has_times=True):
        rng = np.random.default_rng(seed)
        X, score = draw_table(rng, 1200, has_times)
        codes = {NAMES["amount"]: [-999, np.inf]}
        if has_times:
            codes |= {
                name: [X[name].dropna().min()] for name in ("day", "seen", "paid")
            }
        new = X[:400].mask(rng.random((400, X.shape[1])) < 0.05)
        new.loc[:20, NAMES["home"]] = "unheard of"
        new["rate"] = new.rate.astype(float).mask(new.index % 20 == 0, 0.3)
        return X, score + rng.logistic(size=len(X)), {"special_codes": codes}, new

    return make


def cells(X):
    return X.astype(object).where(X.notna(), None)


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def ask_sqlite(expression, X, variant):
    X = cells(X)
    for name in X:
        X[name] = pd.Series(
            [sqlite_value(value, variant) for value in X[name]], dtype=object
        )
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({', '.join(map(quoted, X))})")
        database.executemany(
            f"INSERT INTO t VALUES ({', '.join('?' * X.shape[1])})", X.values.tolist()
        )
        return [value for (value,) in database.execute(f"SELECT {expression} FROM t")]


def sqlite_value(value, variant):
    """Store a time as isoformat, pandas or SQLAlchemy do, or midnight as a date."""
    if isinstance(value, dt.time):
        return value.isoformat("microseconds" if variant % 2 else "auto")
    if not isinstance(value, pd.Timestamp):
        return value.item() if isinstance(value, np.generic) else value
    if variant % 4 < 2:
        return value.isoformat("T "[variant % 2])
    value = value if value.tz is None else value.tz_convert(None)
    if variant % 4 == 2:
        return value.isoformat(" ", "microseconds")
    return value.isoformat().removesuffix("T00:00:00")


def typed_rows(X, variant):
    """Return SQL types and rows, with NaN for some gaps, and times in several types."""
    types, rows = {}, cells(X)
    for name, column in X.items():
        kind = {
            "f": "DOUBLE PRECISION",
            "i": "SMALLINT",
            "b": "BOOLEAN",
            "M": "TIMESTAMP",
            "m": "INTERVAL",
        }
        types[name] = kind.get(column.dtype.kind, "TIME" if name == "hour" else "TEXT")
        if column.dtype.kind == "f":
            rows.loc[column.isna() & (X.index % 2 == 0), name] = np.nan
    if "paid" in X and variant % 2:
        rows["paid"], types["day"] = cells(X.paid.dt.tz_convert(None)), "DATE"
    elif "paid" in X:
        types["paid"] = "TIMESTAMPTZ"
    if "rate" in X and variant % 4 < 2:
        types["rate"] = "REAL"
    create = ", ".join(f"{quoted(name)} {kind}" for name, kind in types.items())
    return f"CREATE TEMP TABLE t ({create})", rows.values.tolist()


def ask_duckdb(expression, X, variant):
    create, rows = typed_rows(X, variant)
    texts = pd.DataFrame(
        [[v if v is None else str(v) for v in row] for row in rows], dtype=object
    )
    with duckdb.connect() as database:
        database.execute(f"SET TimeZone = 'Asia/Kolkata'; {create}")
        database.from_df(texts.add_prefix("c").astype("string")).insert_into("t")
        return [
            v for (v,) in database.execute(f"SELECT {expression} FROM t").fetchall()
        ]


@pytest.fixture(scope="session")
def postgres():
    """A server that listens only on a socket in a temporary folder."""
    found = [shutil.which("initdb"), *glob.glob("/usr/lib/postgresql/*/bin/initdb")]
    if not any(found):
        needed = os.environ.get("SKFEATNN_NEEDS_PROGRAMS")
        (pytest.fail if needed else pytest.skip)("PostgreSQL is not installed")
    programs = Path(next(filter(None, found))).parent
    # The server refuses to run as root. pytest's own folders are too long for a socket.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(
                command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL
            )

        run(
            "initdb",
            "-U",
            "tests",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        )
        options = (
            f"-k {folder} -c listen_addresses= -c timezone=Asia/Kolkata -c jit=off"
        )
        run("pg_ctl", "-o", options, "-l", "log", "-w", "start")
        yield {"host": folder, "user": "tests", "dbname": "postgres"}
        run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def engine(request):
    """Return a dialect's name, and a function that evaluates an expression there."""
    if request.param != "postgres":
        return request.param, ask_sqlite if request.param == "sqlite" else ask_duckdb
    address = request.getfixturevalue("postgres")

    def ask(expression, X, variant):
        create, rows = typed_rows(X, variant)
        with psycopg.connect(**address) as database, database.cursor() as cursor:
            cursor.execute(create)
            with cursor.copy("COPY t FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            return [v for (v,) in cursor.execute(f"SELECT {expression} FROM t")]

    return "postgres", ask
