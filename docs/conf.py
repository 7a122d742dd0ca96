"""Sphinx settings."""

from __future__ import annotations

from typing import Any

import skfeatnn

project = "skfeatnn"
release = skfeatnn.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
exclude_patterns = ["_build"]
default_role = "literal"
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_member_order = "bysource"
numpydoc_show_class_members = False


def skip_inherited(app: Any, what: str, name: str, obj: Any, *rest: Any) -> bool | None:
    """Leave scikit-learn's own methods to its documentation."""
    module = getattr(obj, "__module__", None) or ""
    return True if module.startswith("sklearn") or name.endswith("_request") else None


def setup(app: Any) -> None:
    app.connect("autodoc-skip-member", skip_inherited)
