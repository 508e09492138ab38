"""Blurs an image tile by tile, on all cores."""

import numpy as np
from numpy.typing import NDArray

import rondo


def smooth(image: NDArray[np.float64], sigma: float) -> NDArray[np.float64]:
    weights = np.exp(-((np.arange(-2, 3) / sigma) ** 2) / 2)
    for _ in range(2):
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, [(2, 2), (0, 0)]), 5, 0)
        image = (windows @ weights).T / weights.sum()
    return image


@rondo.task
def blur(source: rondo.In, target: rondo.Out, crop: tuple[slice, ...], *, sigma: float) -> None:
    target[...] = smooth(source, sigma)[crop]


image = np.random.default_rng(1).random((600, 700))
result = np.empty_like(image)
with rondo.graph():
    for inner, halo in rondo.tiles(image.shape, (256, 256), halo=2):
        blur(image[halo], result[inner], inner.within(halo), sigma=1.5)
print(np.allclose(result, smooth(image, 1.5)))
