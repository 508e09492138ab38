"""A picture of when and where a graph's tasks ran, for a notebook."""

import html
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

SLICE = np.dtype([("start_ns", "u8"), ("end_ns", "u8"), ("label", "u4"), ("core", "u4")])
"""Feed::Slice of native/feed.h."""

_COLOURS = "#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#999999"
_MARGIN, _WIDTH, _ROW = 60, 800, 18


def _colour(label: int) -> str:
    return _COLOURS[label % len(_COLOURS)]


def _duration(ns: float) -> str:
    scale, unit = (1e9, "s") if ns >= 1e9 else (1e6, "ms") if ns >= 1e6 else (1e3, "µs")
    return f"{ns / scale:.4g} {unit}"


def _bars(
    lane: NDArray[Any], origin: int, span: int
) -> Iterator[tuple[float, float, int, int, int]]:
    """Left, right, label, tasks and their time. Tasks within one pixel share a bar."""
    lane = np.sort(lane, order="start_ns")
    left, right = ((lane[end] - origin) * (_WIDTH / span) for end in ("start_ns", "end_ns"))
    firsts = np.flatnonzero(
        np.diff(left.astype(int), prepend=-1) | np.diff(right.astype(int), prepend=-1)
    )
    for first, last in zip(firsts, [*firsts[1:], len(lane)], strict=True):
        part = lane[first:last]
        busy = int((part["end_ns"] - part["start_ns"]).sum())
        yield left[first], right[last - 1], part["label"][0], len(part), busy


def render(slices: NDArray[Any], names: Sequence[str], task_count: int) -> str:
    """An SVG with a row for each core, and a legend. It needs no script and no other file."""
    if len(slices) == 0:
        return "<p>No task has finished.</p>"
    origin = int(slices["start_ns"].min())
    span = max(int(slices["end_ns"].max()) - origin, 1)
    cores, labels = np.unique(slices["core"]), [html.escape(name) for name in names]
    shapes = []
    for row, core in enumerate(cores):
        shapes.append(f'<text x="0" y="{row * _ROW + 13}">core {core}</text>')
        for left, right, label, count, busy in _bars(slices[slices["core"] == core], origin, span):
            others = f" and {count - 1} more" if count > 1 else ""
            shapes.append(
                f'<rect x="{_MARGIN + left:.1f}" y="{row * _ROW}" height="{_ROW - 2}" '
                f'width="{max(right - left - 0.5, 0.5):.1f}" fill="{_colour(label)}">'
                f"<title>{labels[label]}{others}: {_duration(busy)}</title></rect>"
            )
    bottom, end = len(cores) * _ROW + 13, _MARGIN + _WIDTH
    shapes.append(f'<text x="{_MARGIN}" y="{bottom}">0</text>')
    shapes.append(f'<text x="{end}" y="{bottom}" text-anchor="end">{_duration(span)}</text>')
    counts = np.bincount(slices["label"], minlength=len(labels))
    legend = " ".join(
        f'<span style="color:{_colour(index)}">■</span> {label} ({counts[index]})'
        for index, label in enumerate(labels)
    )
    shown = f"The first {len(slices)} of " if len(slices) < task_count else ""
    return (
        f"<div><p>{shown}{task_count} tasks in {_duration(span)}: {legend}</p>"
        f'<svg role="img" aria-label="The tasks of each core over time" '
        f'viewBox="0 0 {end} {bottom + 4}" '
        f'style="max-width:{end}px;font:12px sans-serif" fill="currentColor">'
        f"{''.join(shapes)}</svg></div>"
    )
