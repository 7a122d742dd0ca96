"""Scoring a million rows in Spark, in local mode, with the exported SQL."""

from __future__ import annotations

import tempfile
import time
from functools import partial

import numpy as np
import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql.functions import expr

from benchmarks.report import seconds, show
from benchmarks.tables import mixed_table
from skfeatnn import NeuroRuleClassifier, ScorecardClassifier

N_ROWS, N_TRAINING = 1_000_000, 20_000
SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "4g",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.session.timeZone": "America/New_York",
}


def awkward_table() -> tuple[pd.DataFrame, np.ndarray]:
    """Add dates, and names and levels that need quoting."""
    X, y = mixed_table(N_ROWS)
    rng = np.random.default_rng(1)
    start = pd.Timestamp("2021-03-01").as_unit("us")
    X["opened"] = start + pd.to_timedelta(rng.integers(900, size=N_ROWS) + 100 * y, "h")
    X["paid"] = (X.opened - pd.to_timedelta(200 * y, "h")).dt.tz_localize("UTC")
    X["opened"] += pd.to_timedelta(rng.integers(400, size=N_ROWS), "h")
    X["category 0"] = X["category 0"].cat.rename_categories(
        {"a": "o'wn \\ ${env:HOME} 5%"}
    )
    return X.rename(columns={"number 0": 'a `"b\\'}), y


def other_reasons(
    spark: SparkSession, model: ScorecardClassifier, X: pd.DataFrame
) -> int:
    codes = (
        model.reason_table(X).query("rank == 2").set_index("row").code.astype(object)
    )
    with tempfile.TemporaryDirectory() as folder:
        X.assign(code=codes).to_parquet(f"{folder}/loans", coerce_timestamps="us")
        spark.read.parquet(f"{folder}/loans").createOrReplaceTempView("loans")
        return (
            spark.sql(model.to_sql_query("loans", "spark"))
            .filter("NOT (reason_2 <=> code)")
            .count()
        )


def run() -> None:
    X, y = awkward_table()
    models = {
        "scorecard": ScorecardClassifier(),
        "sloped scorecard": ScorecardClassifier(interpolate=True),
        "rules": NeuroRuleClassifier(random_state=0),
    }
    spark = SparkSession.builder.master("local[2]").config(map=SETTINGS).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    rows = []
    for name, model in models.items():
        model.fit(X[:N_TRAINING], y[:N_TRAINING])
        risk = model.predict_proba(X)[:, 1]
        with tempfile.TemporaryDirectory() as folder:
            X.assign(risk=risk, label=model.predict(X)).to_parquet(
                f"{folder}/loans", coerce_timestamps="us"
            )
            loans = spark.read.parquet(f"{folder}/loans")
            # Half of these gaps are NULL, and the others NaN.
            loans = loans.withColumn(
                "number 1",
                expr("coalesce(`number 1`, if(`flag 1`, double('NaN'), NULL))"),
            )
            errors = loans.selectExpr(
                f"max(abs({model.to_sql('probability', 'spark')} - risk))",
                f"count_if(NOT ({model.to_sql('label', 'spark')} <=> label))",
            )
            start = time.perf_counter()
            gap, n_wrong = errors.first()
            elapsed = time.perf_counter() - start
            n_other = (
                other_reasons(spark, model, X[:N_TRAINING])
                if hasattr(model, "to_sql_query")
                else np.nan
            )
        rows.append(
            {
                "model": name,
                "largest gap in probability": gap,
                "wrong labels": n_wrong,
                "wrong second reasons": n_other,
                "time over predict_proba's": elapsed
                / seconds(partial(model.predict_proba, X)),
            }
        )
    show(f"Spark {spark.version}, {N_ROWS:,} rows", pd.DataFrame(rows), 2)
    spark.stop()
