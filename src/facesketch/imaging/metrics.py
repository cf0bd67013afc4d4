"""Image scores of a sketch against the artist's. Higher is better, and 1 is a perfect copy."""

import functools

import cv2
import numpy as np

from facesketch.errors import ImageError
from facesketch.imaging.arrays import Grey

NAMES = ("ssim", "ssim_paper", "fsim", "scoot")
SMALLEST = 16
_BAND = 128  # rows at a time, since SSIM holds a dozen float64 copies
_TINY = np.finfo(np.float32).eps


def scores(sketch: Grey, artist: Grey) -> dict[str, float]:
    """All four scores, by the names in `NAMES`."""
    if sketch.shape != artist.shape:
        (h, w), (artist_h, artist_w) = sketch.shape, artist.shape
        raise ImageError(f"the sketch is {w}×{h} but the artist's is {artist_w}×{artist_h}")
    if min(sketch.shape) < SMALLEST:
        raise ImageError(f"scores need pictures of at least {SMALLEST}×{SMALLEST}")
    values = ssim(sketch, artist), ssim(sketch, artist, 2), fsim(sketch, artist), scoot(sketch, artist)
    return dict(zip(NAMES, values, strict=True))


def ssim(a: Grey, b: Grey, data_range: float = 1) -> float:
    """Structural similarity as scikit-image computes it by default: 7×7 windows, sample covariance.

    `data_range=2` is what old scikit-image assumed for floats, and gives figures of the published size.
    OpenCV's box filter makes this several times faster than scikit-image's own.
    """
    bands = (np.s_[top : top + _BAND + 6] for top in range(0, len(a) - 6, _BAND))
    total = sum(_ssim_map(a[band], b[band], data_range).sum() for band in bands)
    return float(total / np.prod(np.subtract(a.shape, 6)))


def _ssim_map(a: Grey, b: Grey, data_range: float) -> np.ndarray:
    x, y = a.astype(np.float64), b.astype(np.float64)
    mx, my, squares, product = (cv2.blur(v, (7, 7))[3:-3, 3:-3] for v in (x, y, x * x + y * y, x * y))
    c1, c2, sample = (0.01 * data_range) ** 2, (0.03 * data_range) ** 2, 49 / 48
    cross, power = mx * my, mx * mx + my * my
    structure = (2 * sample * (product - cross) + c2) / (sample * (squares - power) + c2)
    return (2 * cross + c1) / (power + c1) * structure


def fsim(a: Grey, b: Grey) -> float:
    """Feature similarity (Zhang et al. 2011), grey form: agreement of phase congruency and of gradient
    magnitude, averaged with the larger phase congruency as the weight."""
    step = max(1, round(min(a.shape) / 256))
    height, width = a.shape[0] // step, a.shape[1] // step
    x, y = (
        255 * v[: height * step, : width * step].reshape(height, step, width, step).mean((1, 3))
        for v in (a, b)
    )
    phase_x, phase_y = _phase_congruency(x), _phase_congruency(y)
    weight = np.maximum(phase_x, phase_y) + _TINY  # two flat pictures weigh their pixels alike
    agreement = _similarity(phase_x, phase_y, 0.85) * _similarity(_gradient(x), _gradient(y), 160)
    return float((agreement * weight).sum(dtype=np.float64) / weight.sum(dtype=np.float64))


def _similarity(a: np.ndarray, b: np.ndarray, constant: float) -> np.ndarray:
    return (2 * a * b + constant) / (a * a + b * b + constant)


def _gradient(picture: np.ndarray) -> np.ndarray:
    dx, dy = (
        cv2.Scharr(picture, -1, *d, scale=1 / 16, borderType=cv2.BORDER_CONSTANT) for d in ((1, 0), (0, 1))
    )
    return np.sqrt(dx * dx + dy * dy)


@functools.lru_cache(maxsize=8)
def _log_gabor(height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Kovesi's filters, 4 orientations × 4 scales, and for each orientation the factor that turns the
    median response at the finest scale into the energy that noise would reach."""
    u, v = ((np.arange(n) - n // 2) / (n - n % 2) for n in (height, width))
    u, v = np.fft.ifftshift(u)[:, None], np.fft.ifftshift(v)[None]
    radius, angle = np.hypot(u, v), np.arctan2(-v, u)
    low_pass = 1 / (1 + (radius / 0.45) ** 30)
    radius[0, 0] = 1
    wavelengths = 6 * 2 ** np.arange(4)[:, None, None]
    radial = np.exp(-(np.log(radius * wavelengths) ** 2) / (2 * np.log(0.55) ** 2)) * low_pass
    radial[:, 0, 0] = 0
    off = np.angle(np.exp(1j * (angle - np.arange(4)[:, None, None] * np.pi / 4)))
    filters = np.exp(-(off**2) / (2 * (np.pi / 4 / 1.2) ** 2))[:, None] * radial
    spatial = np.fft.ifft2(filters.sum(axis=1)).real * np.sqrt(height * width)
    rayleigh = np.sqrt((spatial**2).sum((1, 2)) / (filters[:, 0] ** 2).sum((1, 2)) / np.log(2))
    factors = rayleigh * (np.sqrt(np.pi / 2) + 2 * np.sqrt(2 - np.pi / 2)) / 1.7
    return filters.astype(np.float32), factors.astype(np.float32)


def _phase_congruency(picture: np.ndarray) -> np.ndarray:
    # The filters ignore a constant. Left in, its rounding errors would pass for features on a blank page.
    spectrum = np.fft.fft2((picture - picture[0, 0]).astype(np.float32))
    energy, amplitude = np.zeros((2, *picture.shape), np.float32)
    for filters, factor in zip(*_log_gabor(*picture.shape), strict=True):
        responses = np.fft.ifft2(spectrum * filters)
        sizes, total = np.abs(responses), responses.sum(axis=0)
        length = np.abs(total)
        across = np.abs((responses * total.conj()).imag).sum(axis=0) / (length + _TINY)
        middle = (picture.size - 1) // 2
        noise = factor * np.partition(sizes[0].ravel(), middle)[middle]
        energy += np.maximum(length - across - noise, 0)
        amplitude += sizes.sum(axis=0)
    return energy / (amplitude + _TINY)


def scoot(a: Grey, b: Grey) -> float:
    """Structure co-occurrence texture (Fan et al. 2019): 1 / (1 + the distance between the contrast
    and energy of the 6-level co-occurrence matrices of 4×4 blocks).

    Mean counts are rounded with halves to even. The authors' MATLAB rounds them up, which inflates the
    rare, high-contrast cells and gives scores about .002 lower.
    """
    return float(1 / (1 + np.linalg.norm(_texture(a) - _texture(b))))


def _texture(picture: Grey) -> np.ndarray:
    levels = np.minimum(np.round(picture * 255).astype(np.int16) * 6 // 255, 5)
    rows, columns = (np.arange(1, 4) * length // 4 for length in picture.shape)
    contrast = np.subtract.outer(np.arange(6), np.arange(6)).ravel() ** 2
    features = []
    for band in np.split(levels, rows):
        for g in np.split(band, columns, axis=1):
            pairs = (g[:, :-1], g[:, 1:]), (g[1:, :-1], g[:-1, 1:]), (g[1:], g[:-1]), (g[1:, 1:], g[:-1, :-1])
            counts = sum(np.bincount((6 * here + there).ravel(), minlength=36) for here, there in pairs)
            matrix = np.round(counts / 4)
            matrix /= matrix.sum()
            features += [matrix @ contrast, matrix @ matrix]
    return np.array(features)
