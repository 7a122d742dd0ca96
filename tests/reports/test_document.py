"""The model's document, as text and in a browser."""

import io
import os
import shutil

import numpy as np
import pandas as pd
import polars as pl
import pytest
from playwright.sync_api import sync_playwright
from sklearn.metrics import roc_auc_score

from skfeatnn import ScorecardClassifier

SECTIONS = [
    "Data",
    "Settings",
    "Shapes",
    "Discrimination",
    "Calibration and gains",
    "Stability",
]


def table_with(page, heading):
    return pd.read_html(io.StringIO(page), match=heading)[-1]


def test_every_model_has_a_document(fitted, rows, name):
    X, y = rows(name, 1, 400)
    page = fitted(name).recalibrated(X, y).to_html(X, y, by="insured")
    for section in [*SECTIONS, "Results by insured"]:
        assert f"<h2>{section}</h2>" in page
    assert "Recalibrated to 400 rows" in page
    assert "nan" not in page.lower().replace("signat", "")
    assert page.isascii()


def test_results_by_a_group_that_the_model_never_saw(fitted, rows):
    model, (X, y) = fitted("scorecard"), rows("", 1)
    rng = np.random.default_rng(0)
    sex, weights = (
        rng.choice(np.array(["f", "m", None]), len(X)),
        rng.integers(3, size=len(X)),
    )
    options = {"sample_weight": weights, "threshold": 0.3}
    page = model.to_html(X.assign(sex=sex), y, by="sex", **options)
    found = table_with(page, "Non-events declined").set_index("sex")
    assert found.index.tolist() == ["f", "m", "(missing)"]
    is_bad, chance, weights = (
        (each[sex == "m"])
        for each in (y == "bad", model.predict_proba(X)[:, 0], weights)
    )
    expected = {
        "Count": weights.sum(),
        "AUC": roc_auc_score(is_bad, chance, sample_weight=weights),
        "Approved": np.average(chance < 0.3, weights=weights),
        "Non-events declined": np.average(chance >= 0.3, weights=weights * ~is_bad),
        "Events approved": np.average(chance < 0.3, weights=weights * is_bad),
    }
    assert found.loc["m", list(expected)].to_dict() == pytest.approx(expected, abs=1e-3)
    assert model.to_html(X, y, by=pd.Series(sex, name="sex"), **options) == page
    assert (
        model.to_html(pl.from_pandas(X.assign(sex=sex)), y, by="sex", **options) == page
    )
    for by, message in [
        ("gender", "X lacks"),
        (sex[:5], "has 5 values"),
        ("debt", "limit is 200"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.to_html(X, y, by=by)


def test_months_are_listed_in_order(fitted, rows):
    X, y = rows("", 1, 300)
    months = pd.period_range("2024-11", periods=3, freq="M")[::-1].repeat(100)
    page = fitted("scorecard").to_html(X.assign(month=months), y, by="month")
    assert table_with(page, "Non-events declined").month.tolist() == [
        "2024-11",
        "2024-12",
        "2025-01",
    ]


@pytest.fixture
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("SKFEATNN_NEEDS_PROGRAMS") else pytest.skip)(
            "Chromium is not installed"
        )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.mark.slow
def test_in_a_browser_text_stays_text_and_the_page_fits_the_paper(browser, tmp_path):
    name = "</td><script>document.title = 'changed'</script> {{ 7 * 7 }} " + "long" * 40
    levels = ['<img src="picture.png">', "Peña & Söhne", "</style><b>", "x" * 400]
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=2000)
    X = pd.DataFrame(
        {name: np.array(levels)[codes], "amount": rng.lognormal(12, 3, 2000)}
    )
    y = np.where(
        codes + np.log(X.amount) / 3 + rng.logistic(size=2000) > 7, "<i>bad", "good"
    )
    model = ScorecardClassifier(reason_codes={name: "<u>"}).fit(X, y)
    path = tmp_path / "model.html"
    path.write_text(model.to_html(X, y, by=name, title="<h2>Model"))

    # A4 leaves 178 mm between the margins.
    page, requests = browser.new_page(viewport={"width": 673, "height": 1000}), []
    page.on("request", lambda request: requests.append(request.url))
    page.emulate_media(media="print")
    page.goto(path.as_uri())
    assert requests == [path.as_uri()]
    assert page.title() == "<h2>Model"
    assert page.locator("script, img, b, i, u, link").count() == 0
    text = page.inner_text("body")
    assert all(each in text for each in [name, *levels, "<i>bad"])
    assert page.evaluate("document.documentElement.scrollWidth") <= 673
    assert all(
        plot.bounding_box()["height"] > 200 for plot in page.locator(".plot").all()
    )
    assert page.locator(".bar").count() == len(model.table()) - 1
    assert 2 <= page.pdf(prefer_css_page_size=True).count(b"/Type /Page\n") <= 8
