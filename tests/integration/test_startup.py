"""Compilation and its cache, each in a process of its own."""

import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import skfeatnn

FIT = """
import skfeatnn
from skfeatnn.datasets import load_dnf_concept
X, y = load_dnf_concept("y2", return_X_y=True)
fringe = skfeatnn.FringeFeatureConstructor(pattern="fringe", prune=False)
print(len(fringe.fit(X, y).features_), skfeatnn.__file__)
"""


def start(code, **variables):
    environment = {
        k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"
    } | variables
    return subprocess.Popen(
        [sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE, text=True
    )


def printed(process):
    words = process.communicate()[0].split()
    assert process.returncode == 0
    return words


def test_import_compiles_nothing_and_needs_no_extra():
    code = """
import sys
sys.modules.update(polars=None, matplotlib=None, dask=None, rich=None)
from numba.core import event
with event.install_recorder("numba:compile") as recorder:
    import skfeatnn, skfeatnn.__main__, skfeatnn.metrics
print(len(recorder.buffer))
"""
    assert printed(start(code)) == ["0"]


@pytest.mark.slow
def test_a_loaded_model_scores_without_compiling(table_model, loans):
    table_model.set_params(event_label="bad")
    Path("stored").write_bytes(pickle.dumps((table_model.fit(*loans), loans[0])))
    code = """
import pickle
from numba.core import event
with event.install_recorder("numba:compile") as recorder:
    model, X = pickle.load(open("stored", "rb"))
    model.predict_proba(X), model.predict(X[:1]), model.reasons(X[:3])
print(len(recorder.buffer))
"""
    assert printed(start(code, NUMBA_CACHE_DIR="empty")) == ["0"]


@pytest.mark.slow
def test_workers_share_a_cold_cache(tmp_path):
    workers = [start(FIT, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(3)]
    assert [printed(worker)[0] for worker in workers] == ["3"] * 3
    hits = "from skfeatnn._search.tree import _grow\n"
    hits += "print(len(_grow.compiled.stats.cache_hits))"
    assert printed(start(FIT + hits, NUMBA_CACHE_DIR=str(tmp_path)))[-1] == "1"


@pytest.mark.parametrize("damage", ["truncated", "unwritable"])
@pytest.mark.slow
def test_a_broken_cache_names_its_folder_and_the_fit_goes_on(tmp_path, damage):
    printed(start(FIT, NUMBA_CACHE_DIR=str(tmp_path)))
    for path in tmp_path.rglob("*.nbc"):
        path.write_bytes(path.read_bytes()[:20])
        if damage == "unwritable":
            path.unlink()
            path.mkdir()
    shown = "import warnings; warnings.showwarning = lambda text, *_: print(text)\n"
    words = printed(start(shown + FIT, NUMBA_CACHE_DIR=str(tmp_path)))
    assert any(word.startswith(str(tmp_path)) for word in words)
    assert "NUMBA_CACHE_DIR" in words
    assert words[-2] == "3"


@pytest.mark.slow
def test_no_folder_need_be_writable(tmp_path):
    # A file in each cache folder's place stops even root from writing there.
    copy = tmp_path / "skfeatnn"
    shutil.copytree(
        Path(skfeatnn.__file__).parent,
        copy,
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    for package in list(copy.rglob("__init__.py")):
        (package.parent / "__pycache__").touch()
    blocked = str(copy / "__pycache__")
    assert printed(start(FIT, HOME=blocked, XDG_CACHE_HOME=blocked)) == [
        "3",
        *str(copy / "__init__.py").split(),
    ]
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.slow
def test_kernels_run_as_plain_python():
    code = """
import skfeatnn
from skfeatnn.datasets import make_parity
X, y = make_parity(200, n_features=3, n_relevant=2, random_state=0)
model = skfeatnn.FeatNNClassifier(n_members=1, hidden_layer_sizes=16, random_state=0)
print(model.fit(X, y).score(X, y))
"""
    assert printed(start(code, NUMBA_DISABLE_JIT="1")) == ["1.0"]


@pytest.mark.slow
def test_a_cache_that_two_writers_left_crossed_heals(tmp_path):
    code = """
import numpy as np
from skfeatnn._network.scaling import summarise
print(*(summarise(np.ones((3, 1), kind), np.ones(3))[0, 0] for kind in "fd"))
"""
    assert printed(start(code, NUMBA_CACHE_DIR=str(tmp_path))) == ["3.0", "3.0"]
    # Each writer takes the next free number for its signature, so two can collide.
    first, second = sorted(tmp_path.rglob("*.nbc"))
    first.write_bytes(second.read_bytes())
    for _ in range(2):
        assert printed(start(code, NUMBA_CACHE_DIR=str(tmp_path))) == ["3.0", "3.0"]
