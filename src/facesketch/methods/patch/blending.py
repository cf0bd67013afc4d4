"""Three ways to join overlapping patches, rows×columns×side×side, into one picture."""

from collections.abc import Callable

import cv2
import numpy as np

from facesketch.imaging.arrays import Grey, Mask
from facesketch.imaging.geometry import size_of
from facesketch.methods.patch.grid import PatchGrid
from facesketch.runtime.kernel import kernel


def average(grid: PatchGrid, patches: np.ndarray) -> Grey:
    """Each pixel is the mean of the patches that cover it."""
    total, count = np.zeros((2, *grid.extent), np.float32)
    _accumulate(np.ascontiguousarray(patches, np.float32), grid.stride, total, count)
    return grid.crop(total / count)


@kernel
def _accumulate(patches: np.ndarray, stride: int, total: np.ndarray, count: np.ndarray) -> None:
    rows, columns, side, _ = patches.shape
    for row in range(rows):
        for column in range(columns):
            for y in range(side):
                for x in range(side):
                    total[row * stride + y, column * stride + x] += patches[row, column, y, x]
                    count[row * stride + y, column * stride + x] += 1


def cut(grid: PatchGrid, patches: np.ndarray) -> Grey:
    """Each patch meets the earlier ones along the path where they differ least (Efros and Freeman 2001)."""
    return quilt(grid, patches)[0]


def quilt(grid: PatchGrid, patches: np.ndarray) -> tuple[Grey, np.ndarray]:
    """The picture that `cut` makes, and for each pixel the number of the patch that it came from."""
    picture, owners = np.zeros(grid.extent, np.float32), np.zeros(grid.extent, np.int64)
    _quilt(np.ascontiguousarray(patches, np.float32), grid.stride, picture, owners)
    return grid.crop(picture), grid.crop(owners)


@kernel
def _quilt(patches: np.ndarray, stride: int, picture: np.ndarray, owners: np.ndarray) -> None:
    rows, columns, side, _ = patches.shape
    overlap = side - stride
    beside, below = np.empty((side, overlap)), np.empty((side, overlap))
    uncut = np.zeros(side, np.int64)
    for row in range(rows):
        for column in range(columns):
            patch, top, left = patches[row, column], row * stride, column * stride
            for along in range(side):
                for into in range(overlap):
                    beside[along, into] = (patch[along, into] - picture[top + along, left + into]) ** 2
                    below[along, into] = (patch[into, along] - picture[top + into, left + along]) ** 2
            first_x = cheapest_path(beside) if column and overlap else uncut
            first_y = cheapest_path(below) if row and overlap else uncut
            for y in range(side):
                for x in range(side):
                    if x >= first_x[y] and y >= first_y[x]:
                        picture[top + y, left + x] = patch[y, x]
                        owners[top + y, left + x] = row * columns + column


@kernel
def cheapest_path(cost: np.ndarray) -> np.ndarray:
    """A column for each row, moving by at most one from row to row, with the least summed cost."""
    height, width = cost.shape
    total = cost.copy()  # of the cheapest way from here to the bottom
    for y in range(height - 2, -1, -1):
        for x in range(width):
            total[y, x] += min(
                total[y + 1, max(x - 1, 0)], total[y + 1, x], total[y + 1, min(x + 1, width - 1)]
            )
    path = np.empty(height, np.int64)
    low, high = 0, width
    for y in range(height):
        path[y] = low
        for x in range(low, high):
            if total[y, x] < total[y, path[y]]:
                path[y] = x
        low, high = max(path[y] - 1, 0), min(path[y] + 2, width)
    return path


def laplacian_pyramid(picture: Grey, levels: int) -> list[Grey]:
    """`levels` bands of detail, finest first, and then what remains."""
    bands = []
    for _ in range(levels):
        smaller = cv2.pyrDown(picture)
        bands.append(picture - cv2.pyrUp(smaller, dstsize=size_of(picture)))
        picture = smaller
    return [*bands, picture]


def collapse(bands: list[Grey]) -> Grey:
    picture = bands[-1]
    for band in bands[-2::-1]:
        picture = band + cv2.pyrUp(picture, dstsize=size_of(band))
    return picture


def multiresolution_spline(under: Grey, over: Grey, mask: Mask, levels: int) -> Grey:
    """`over` inside the mask and `under` outside it, each band of frequencies changing over a distance
    that suits its wavelength (Burt and Adelson 1983)."""
    bands = []
    for band in laplacian_pyramid(over - under, levels):  # the pyramid is linear, so one serves for both
        bands.append(band * mask)
        mask = cv2.pyrDown(mask)
    return under + collapse(bands)


def full_coverage(grid: PatchGrid, patches: np.ndarray) -> list[Grey]:
    """The picture after each of Yang's three passes, for patches that overlap by half.

    The first lays the patches that tile the picture. The second splines in those that straddle two
    tiles, and the third those that lie where four tiles meet.
    """
    if grid.patch != 2 * grid.overlap:
        raise ValueError("full-coverage blending needs patches that overlap by half")
    levels = max(1, int(np.log2(grid.patch / 4)))  # wider transitions would reach the patches' own edges

    def layer(odd_row: bool, odd_column: bool) -> tuple[Grey, Mask]:
        row, y, down = _tiling(grid.shape[0], grid.stride, odd_row)
        column, x, across = _tiling(grid.shape[1], grid.stride, odd_column)
        return patches[row[:, None], column, y[:, None], x], np.outer(down, across).astype(np.float32)

    picture, _ = layer(False, False)
    passes = [grid.crop(picture)]
    for kinds in [(False, True), (True, False)], [(True, True)]:
        for kind in kinds:
            picture = multiresolution_spline(picture, *layer(*kind), levels)
        passes.append(grid.crop(picture))
    return passes


def _tiling(count: int, stride: int, odd: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Along one axis, for each pixel: the even or odd patch over it (at the ends, the only one there),
    its place in that patch, and whether it counts. An odd patch counts in its middle half, over the seam."""
    pixels = np.arange((count + 1) * stride)
    patch = np.clip((pixels - odd * stride) // (2 * stride) * 2 + odd, 0, count - 1)
    nearest = np.clip((pixels - stride // 2) // stride, 0, count - 1)
    return patch, pixels - patch * stride, (nearest % 2 == 1) | (not odd)


BLENDS: dict[str, Callable[[PatchGrid, np.ndarray], Grey]] = {
    "average": average,
    "cut": cut,
    "spline": lambda grid, patches: full_coverage(grid, patches)[-1],
}
