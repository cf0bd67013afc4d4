"""The array contract. Everything between reading and writing a picture uses these forms.

Pictures are indexed [y, x]. Points and sizes are (x, y) and (width, height), and pixel centres lie on
whole numbers. Torch tensors are N×C×H×W in the same ranges, and stay inside the module that makes them.
"""

from typing import Any

from numpy.typing import NDArray

type Rgb = NDArray[Any]
"""A photo: H×W×3, uint8, sRGB."""

type Grey = NDArray[Any]
"""A sketch or a grey photo: H×W, float32, from 0 (black) to 1 (paper)."""

type Mask = NDArray[Any]
"""A soft selection: H×W, float32, from 0 (outside) to 1 (inside)."""

type Points = NDArray[Any]
"""N×2, as (x, y)."""

type Transform = NDArray[Any]
"""A 3×3 float64 affine matrix. `a_to_b @ (x, y, 1)` takes a point of a to b."""

type Size = tuple[int, int]
"""(width, height)."""
