"""A generation's tree, with its fringe."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from skfeatnn import FringeFeatureConstructor, Generation
from skfeatnn.plot._canvas import GREY, ORANGE, add_legend, check_kind, new_axes, wrap

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BOX = {"boxstyle": "round", "facecolor": "white"}


def plot_fringe(
    source: FringeFeatureConstructor | Generation,
    generation: int = 0,
    *,
    max_leaves: int = 32,
    ax: Axes | None = None,
) -> Axes:
    """Draw a generation's tree, and mark the tests that are joined into new features.

    Rows that pass a test go to the left.

    Parameters
    ----------
    source : FringeFeatureConstructor or Generation
        A fitted constructor, or one of its ``generations_``.
    generation : int, default=0
        Which of a constructor's generations to draw.
    max_leaves : int, default=32
        A larger tree is drawn from its root, and "…" stands for the rest.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from skfeatnn import FringeFeatureConstructor
    >>> from skfeatnn.datasets import load_dnf_concept
    >>> from skfeatnn.plot import plot_fringe
    >>> published = FringeFeatureConstructor(pattern="fringe", prune=False)
    >>> ax = plot_fringe(published.fit(*load_dnf_concept("y1", return_X_y=True)))
    >>> ax.get_title().startswith("New features: ")
    True
    """
    check_kind(source, "plot_fringe", FringeFeatureConstructor, Generation)
    if isinstance(source, FringeFeatureConstructor):
        if not -len(source.generations_) <= generation < len(source.generations_):
            raise ValueError(f"There are only {len(source.generations_)} generations.")
        source = source.generations_[generation]
    if source.tree is None:
        raise ValueError(
            "This generation has no tree. Fit again, with a pattern that grows them."
        )
    nodes = source.tree.to_frame()
    places, parents = _lay_out(nodes, max_leaves)
    leaves = [node for node in places if nodes.is_fringe[node]]
    edges = {*leaves, *(parents[leaf] for leaf in leaves)}
    marked = edges | {parents[node] for node in edges}
    width, depth = (max(sizes) + 1 for sizes in zip(*places.values(), strict=True))
    longest = min(nodes.test.str.len().max(), 18)
    ax = ax or new_axes(
        max(6, min(20, width * (0.35 + 0.04 * longest))), 1.6 + 0.75 * depth
    )
    for node, place in places.items():
        if node in parents:
            parent, is_marked = parents[node], node in edges
            ax.plot(
                *zip(places[parent], place, strict=True),
                color=ORANGE if is_marked else GREY,
                linewidth=3 if is_marked else 1,
                linestyle="-" if node == nodes.if_true[parent] else "--",
            )
        is_cut = nodes.test[node] and nodes.if_true[node] not in places
        text = "…" if is_cut else nodes.test[node] or nodes.label[node]
        box = _BOX | {"edgecolor": ORANGE if node in marked else GREY}
        box |= (
            {} if nodes.test[node] else {"facecolor": "#EEEEEE", "boxstyle": "square"}
        )
        ax.text(
            *place,
            wrap([text], 18)[0],
            ha="center",
            va="center",
            fontsize=8,
            bbox=box,
            parse_math=False,
        )
    built = "; ".join(map(str, source.new_features)) or "none"
    ax.set_title(
        wrap([f"New features: {built}"], 70, 3)[0], fontsize=9, parse_math=False
    )
    ax.set(
        xlim=(-0.7, width - 0.3),
        ylim=(depth - 0.5, -0.5),
        xticks=[],
        yticks=[],
        frame_on=False,
    )
    add_legend(ax, {"fringe": ORANGE, "solid if the test holds, dashed if not": GREY})
    return ax


def _lay_out(
    nodes: Any, max_leaves: int
) -> tuple[dict[int, tuple[float, int]], dict[int, int]]:
    """Return the place and the parent of each node that is drawn."""
    parents: dict[int, int] = {}
    queue = [0]
    for node in queue:
        if nodes.test[node] and len(queue) < 2 * max_leaves - 1:
            children = [int(nodes.if_true[node]), int(nodes.if_false[node])]
            parents |= dict.fromkeys(children, node)
            queue += children
    places: dict[int, tuple[float, int]] = {}
    columns = iter(range(len(queue)))

    def place(node: int, depth: int) -> float:
        children = [child for child in parents if parents[child] == node]
        across = [place(child, depth + 1) for child in children] or [next(columns)]
        places[node] = sum(across) / len(across), depth
        return places[node][0]

    place(0, 0)
    return places, parents
