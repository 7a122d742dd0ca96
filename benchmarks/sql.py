"""The exported points on a million rows, beside a hand-written CASE for the card."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import psycopg

from benchmarks import panel
from benchmarks.report import seconds, show
from benchmarks.scorecard import SHORT
from skfeatnn import ScorecardClassifier

N_ROWS = 1_000_000
# A connection string for a PostgreSQL server that you run. Without it, only DuckDB is
# timed.
POSTGRES = os.environ.get("SKFEATNN_POSTGRES")


def _test(name: str, test: str, value: Any, states: Any = ()) -> str:
    value = f"({', '.join(map(repr, value))})" if isinstance(value, list) else value
    known = f'"{name}" {test} {value}'
    return f'({known} OR "{name}" IS NULL)' if None in states else known


def by_hand(model: ScorecardClassifier) -> str:
    """Write the card as an analyst would: one rising ladder or list for each column."""
    bins, table = model.get_bins(), model.table()
    parts = [str(table.points[0])]
    for name, cuts in bins["cuts"].items():
        rows = table[table.feature == name]
        is_gap = rows.condition.str.endswith("is missing")
        tests = [
            _test(name, "IN" if isinstance(c, list) else "<", c)
            for c in cuts
            if c != [None]
        ]
        *points, last = rows.points[~is_gap]
        whens = [f'WHEN "{name}" IS NULL THEN {each}' for each in rows.points[is_gap]]
        whens += [
            f"WHEN {test} THEN {each}" for test, each in zip(tests, points, strict=True)
        ]
        parts.append(f"CASE {' '.join(whens)} ELSE {last} END")
    points = table.points[len(table) - len(bins["initial_features"]) :]
    for tests, each in zip(bins["initial_features"], points, strict=True):
        parts.append(
            f"CASE WHEN {' AND '.join(_test(*test) for test in tests)} THEN {each} "
            "ELSE 0 END"
        )
    return " + ".join(parts)


def engines(X: pd.DataFrame) -> dict[str, Any]:
    duck = duckdb.connect(config={"threads": 1})
    duck.from_df(X).create("t")
    if not POSTGRES:
        return {"duckdb": duck}
    server = psycopg.connect(POSTGRES)
    kinds = (
        f'"{name}" {"INTEGER" if X[name].dtype.kind == "i" else "TEXT"}' for name in X
    )
    server.execute(f"CREATE TEMPORARY TABLE t ({', '.join(kinds)})")
    with server.cursor().copy("COPY t FROM STDIN CSV") as copy:
        copy.write(X.to_csv(index=False, header=False))
    return {"duckdb": duck, "postgres": server}


def run(folder: Path) -> None:
    X, y = panel.load(folder, "adult")
    X = X.astype(dict.fromkeys(X.select_dtypes("category"), object))
    models = {
        "default card": ScorecardClassifier().fit(X, y),
        "short card": ScorecardClassifier(**SHORT).fit(X, y),
    }
    rows = {}
    for dialect, database in engines(
        X.sample(N_ROWS, replace=True, random_state=0)
    ).items():

        def total(sql: str, database: Any = database) -> Any:
            return database.execute(sql).fetchall()

        for name, model in models.items():
            chance = model.to_sql("probability", dialect)
            query = model.to_sql_query("t", dialect)
            queries = {
                "by hand": f"SELECT SUM({by_hand(model)}) FROM t",
                "points": f"SELECT SUM({model.to_sql('points', dialect)}) FROM t",
                "points, no dialect": f"SELECT SUM({model.to_sql('points')}) FROM t",
                "probability": f"SELECT SUM({chance}) FROM t",
                "query": f"SELECT SUM(points), COUNT(reason_4) FROM ({query}) AS t",
            }
            assert total(queries["by hand"]) == total(queries["points"])
            times = pd.Series(
                {work: seconds(partial(total, sql), 2) for work, sql in queries.items()}
            )
            rows[dialect, name] = times[1:] / times["by hand"]
    show(
        "Time over a hand-written CASE's",
        pd.DataFrame(rows).T.rename_axis(["engine", "card"]),
        3,
    )
