"""Cutting an array's shape into tiles."""

import itertools
from collections.abc import Iterable, Iterator
from typing import SupportsIndex, TypeAlias, overload

from rondo._errors import InvalidArgumentError
from rondo._integers import signed

Sizes: TypeAlias = SupportsIndex | Iterable[SupportsIndex]


class Box(tuple[slice, ...]):
    """A slice for each tiled dimension, to index an array with."""

    __slots__ = ()

    def within(self, outer: tuple[slice, ...]) -> tuple[slice, ...]:
        """The same elements, as an index of `array[outer]`: it crops a halo off."""
        pairs = zip(self, outer, strict=True)
        return tuple(slice(own.start - wide.start, own.stop - wide.start) for own, wide in pairs)


def _sizes(name: str, given: Sizes, ndim: int | None, least: int) -> list[int]:
    values = list(given) if isinstance(given, Iterable) else [given] * (1 if ndim is None else ndim)
    sizes = [signed(name, value) for value in values]
    if ndim is not None and len(sizes) != ndim:
        raise InvalidArgumentError(f"{name} has {len(sizes)} entries, and takes {ndim}")
    if min(sizes, default=least) < least:
        raise InvalidArgumentError(f"each entry of {name} must be at least {least}, not {given}")
    return sizes


@overload
def tiles(shape: Sizes, tile: Sizes, halo: None = None) -> Iterator[Box]: ...
@overload
def tiles(shape: Sizes, tile: Sizes, halo: Sizes) -> Iterator[tuple[Box, Box]]: ...
def tiles(
    shape: Sizes, tile: Sizes, halo: Sizes | None = None
) -> Iterator[Box] | Iterator[tuple[Box, Box]]:
    """The slices of each tile, in row-major order. Those at the far edges may be smaller.

    Args:
        shape: The array's.
        tile: Its size along the leading dimensions, or one size for all. Further dimensions, such
            as an image's colours, stay whole.
        halo: A margin for each of those dimensions, or one for all. Each item is then a pair: the
            tile, and the tile with its margin as far as the array reaches.
    """
    extents = _sizes("shape", shape, None, 0)
    steps = _sizes("tile", tile, None if isinstance(tile, Iterable) else len(extents), 1)
    if len(steps) > len(extents):
        raise InvalidArgumentError(f"tile has {len(steps)} entries, and shape only {len(extents)}")

    def boxes(margins: list[int]) -> Iterator[Box]:
        cuts = (
            [slice(max(i - margin, 0), min(i + step + margin, n)) for i in range(0, n, step)]
            for n, step, margin in zip(extents, steps, margins, strict=False)
        )
        return map(Box, itertools.product(*cuts))

    inner = boxes([0] * len(steps))
    if halo is None:
        return inner
    return zip(inner, boxes(_sizes("halo", halo, len(steps), 0)), strict=True)
