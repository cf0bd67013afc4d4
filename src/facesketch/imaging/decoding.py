"""From a file's bytes to a photo. Orientation, colour, depth and alpha are normalised here alone."""

import io
import re
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
lazy import pickle

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin, UnidentifiedImageError
lazy import pillow_heif
lazy from PIL import ImageCms

from facesketch.errors import ImageError, TooManyPixelsError
from facesketch.imaging.arrays import Rgb
from facesketch.options import MAX_OUTPUT_PIXELS
from facesketch.runtime import extras
lazy from facesketch.runtime.process import child

MAX_PIXELS = 250_000_000
_MAX_TEXT_BYTES = 256 * 2**20  # in a PNG; an editor's history can take tens of megabytes
_TOO_LARGE = f"the picture is past the limit of {MAX_PIXELS // 10**6} megapixels"
# Pillow knows many more formats, and hands some of them to other programs.
_FORMATS = "JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF"
_STRIP_PIXELS = 2**26  # a larger picture is converted in strips, so that it is never held in several forms
_HDR_CURVES = 16, 18  # PQ and HLG, as ITU-T H.273 numbers them
_JPEG_END = b"\xff\xd9"
_JPEG_FILLER = b"".join(bytes(range(1, 255)) + bytes([0xFF, restart]) for restart in range(0xD0, 0xD8))
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def decode(picture: bytes | Image.Image, under_our_limits: bool = False) -> Rgb:
    try:
        return _from_bytes(picture) if isinstance(picture, bytes) else _normalised(picture)
    except ImageError, MemoryError:
        raise
    except Exception as error:  # each decoder has errors of its own
        too_large = isinstance(error, Image.DecompressionBombError | Image.DecompressionBombWarning)
        if (too_large or "MAX_TEXT_" in str(error)) and isinstance(picture, bytes) and not under_our_limits:
            return _from_child(picture)
        if too_large:
            raise TooManyPixelsError(_TOO_LARGE) from error
        raise ImageError(f"the picture is damaged or cut off ({error})") from error


def _from_child(content: bytes) -> Rgb:
    """Pillow's limits are below a phone's photos. They are global, so only a process of ours lifts them."""
    with child(_answer_parent) as (requests, answers):
        try:
            requests.write(content)
            requests.close()
            answer = pickle.load(answers)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise MemoryError("the process that read the picture died") from error
    if isinstance(answer, Exception):
        raise answer
    return answer


def _answer_parent() -> None:
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY = _MAX_TEXT_BYTES
    warnings.simplefilter("ignore")
    answer: Rgb | Exception
    try:
        answer = decode(sys.stdin.buffer.read(), under_our_limits=True)
    except (ImageError, MemoryError) as error:
        answer = error
    pickle.dump(answer, sys.stdout.buffer)


def _from_bytes(content: bytes) -> Rgb:
    try:
        return _normalised(_opened(content))
    except OSError:
        if not content.startswith(b"\xff\xd8") or content.endswith(bytes(16)):  # zeros: a stopped download
            raise
        # A JPEG that lacks only its end marker gives one picture, whatever is put before that marker.
        content = content.removesuffix(b"\xff")
        photo = _normalised(_opened(content + _JPEG_END))
        if not np.array_equal(photo, _normalised(_opened(content + _JPEG_FILLER + _JPEG_END))):
            raise
        return photo


def _opened(content: bytes) -> Image.Image:
    image: Image.Image
    try:
        image = Image.open(io.BytesIO(content), formats=_FORMATS)
    except UnidentifiedImageError as error:
        if not re.match(rb".{4}ftyp(he[iv].|mif1|msf1)", content, re.DOTALL):
            cause = "not a picture in a known format" if content else "empty"
            raise ImageError(f"the file is {cause}") from error
        if not extras.installed("heic"):
            raise ImageError(extras.advice("heic", "HEIC")) from error
        image = pillow_heif.HeifImageFile(io.BytesIO(content))  # with no opener registered for others
    if image.format == "AVIF" and (colours := re.search(rb"colrnclx...(.)", content[:4096], re.DOTALL)):
        image.info["nclx_profile"] = {"transfer_characteristics": ord(colours[1])}  # Pillow omits it
    if MAX_OUTPUT_PIXELS < image.width * image.height <= MAX_PIXELS:
        image.draft(None, (image.width // 2, image.height // 2))  # a JPEG is never held whole
    return image


def _normalised(image: Image.Image) -> Rgb:
    """The image itself stays as it is."""
    _check(image)
    image.load()
    turn = None
    with suppress(Exception):  # viewers, too, ignore metadata that they cannot read
        turn = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    image = _in_strips(image, _converter(image))
    if turn is not None:
        image = image.transpose(turn)
    return np.asarray(image)


def _check(image: Image.Image) -> None:
    if not image.width * image.height:
        raise ImageError("the picture has no pixels")
    if image.width * image.height > MAX_PIXELS:
        raise TooManyPixelsError(_TOO_LARGE)
    if getattr(image, "tag_v2", {}).get(ExifTags.Base.NewSubfileType) == 1:
        raise ImageError("only a preview of this camera raw file can be read; export it as JPEG or TIFF")
    if image.mode == "F":
        raise ImageError("a floating-point picture has no fixed white; save it with 8 or 16 bits")
    curve = image.info.get("nclx_profile", {}).get("transfer_characteristics")
    if curve in _HDR_CURVES and not image.info.get("icc_profile"):
        raise ImageError("an HDR picture (PQ or HLG) has no fixed white; export it as an ordinary JPEG")


def _in_strips(image: Image.Image, convert: Callable[[Image.Image], Image.Image]) -> Image.Image:
    """Converted, and halved if it has more pixels than an output may, so that its frame can be drawn."""
    width, height = image.size
    step = 2 if width * height > MAX_OUTPUT_PIXELS else 1
    if step == 1 and width * height <= _STRIP_PIXELS:
        return convert(image)
    whole = Image.new("RGB", (-(-width // step), -(-height // step)), None)
    rows = 2 * max(1, _STRIP_PIXELS // 64 // width)
    for top in range(0, height, rows):
        strip = convert(image.crop((0, top, width, min(top + rows, height))))
        whole.paste(strip.reduce(step), (0, top // step))
    return whole


def _converter(image: Image.Image) -> Callable[[Image.Image], Image.Image]:
    """What takes any part of this image to 8-bit sRGB on white."""
    deep = image.mode.startswith("I")
    black, white = _black_and_white(image) if deep else (0, 255)
    mode = "CMYK" if image.mode == "CMYK" else "L" if deep or image.mode in ("L", "LA") else "RGB"
    to_srgb = None
    if profile := image.info.get("icc_profile"):
        with suppress(ImageCms.PyCMSError, TypeError):  # viewers, too, ignore a profile that does not fit
            to_srgb = ImageCms.buildTransform(
                io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB"
            )

    def convert(part: Image.Image) -> Image.Image:
        if deep:
            part = part.convert("I").point(lambda value: (value - black) * 255 / (white - black) + 0.5)
        alpha = part.convert("RGBA").getchannel("A") if part.has_transparency_data else None
        if part.mode != mode:
            part = part.convert(mode)
        if to_srgb:
            part = to_srgb.apply(part)
        if part.mode != "RGB":
            part = part.convert("RGB")
        return Image.composite(part, Image.new("RGB", part.size, "white"), alpha) if alpha else part

    return convert


def _black_and_white(image: Image.Image) -> tuple[int, int]:
    """Of a grey picture with more than 8 bits."""
    tags = getattr(image, "tag_v2", {})
    bits = tags.get(ExifTags.Base.BitsPerSample, (16,))[0]
    if image.mode != "I" or image.format == "PPM":
        ends = 0, 2**bits - 1
        return ends[::-1] if tags.get(ExifTags.Base.PhotometricInterpretation) == 0 else ends
    low, high = image.getextrema()  # signed or 32 bits, which say nothing of the range that is used
    if isinstance(low, int) and isinstance(high, int) and low >= 0:
        if high < 2**8:
            return 0, 2**8 - 1
        if 2**14 <= high < 2**16:  # too high for 12 or 14 bits
            return 0, 2**15 - 1 if tags and bits == 16 else 2**16 - 1
    raise ImageError(
        f"a picture of signed or 32-bit numbers, here from {low} to {high}, has no fixed white; "
        "save it with 8 or 16 bits"
    )
