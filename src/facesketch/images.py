"""Reading and writing pictures. Orientation, colour, depth and alpha are normalised here alone."""

import io
import os
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageCms, ImageOps, PngImagePlugin, UnidentifiedImageError

from facesketch.arrays import Grey, Rgb
from facesketch.errors import ImageError, SettingError

with suppress(ImportError):
    import pillow_heif

    pillow_heif.register_heif_opener()

Picture: TypeAlias = str | os.PathLike[str] | bytes | Image.Image | np.ndarray

PICTURE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"}
    | {".pgm", ".ppm", ".pnm", ".avif", ".heic", ".heif"}
)
OUTPUT_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}
_RECORD_PREFIX = "facesketch "


def find_pictures(folder: Path) -> list[Path]:
    """Every picture in a folder and its subfolders, in order, without hidden files and folders."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in PICTURE_SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise ImageError(f"cannot read {path}: {error.strerror}") from error


def read_photo(picture: Picture) -> Rgb:
    """Any accepted picture as upright 8-bit sRGB, with transparent parts on white."""
    if isinstance(picture, np.ndarray):
        picture = _from_array(picture)
    elif isinstance(picture, str | os.PathLike):
        picture = read_bytes(picture)
    elif not isinstance(picture, bytes | Image.Image):
        raise ImageError(f"a picture is a path, bytes, a PIL image or an array, not {type(picture).__name__}")
    try:
        image = Image.open(io.BytesIO(picture)) if isinstance(picture, bytes) else picture.copy()
        photo = np.asarray(_normalised(image))
    except UnidentifiedImageError as error:
        raise ImageError(_why_unidentified(picture)) from error
    except Image.DecompressionBombError as error:
        limit = 2 * (Image.MAX_IMAGE_PIXELS or 0) // 10**6
        raise ImageError(f"the picture is past the limit of {limit} megapixels") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise ImageError(f"the picture is damaged or cut off ({error})") from error
    if not photo.size:
        raise ImageError("the picture has no pixels")
    return photo


def read_grey(picture: Picture) -> Grey:
    return to_grey(read_photo(picture))


def to_grey(photo: Rgb) -> Grey:
    return np.asarray(Image.fromarray(photo).convert("L"), np.float32) / 255


def to_image(sketch: Grey) -> Image.Image:
    return Image.fromarray((np.clip(sketch, 0, 1) * 255 + 0.5).astype(np.uint8))


def _from_array(array: np.ndarray) -> Image.Image:
    shaped = array.size and (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4)))
    if shaped and array.dtype == np.uint8:
        return Image.fromarray(array)
    if shaped and array.dtype.kind == "f" and array.min() >= 0 and array.max() <= 1:
        return to_image(array)
    raise ImageError(
        "an array is H×W, H×W×3 (RGB) or H×W×4 (RGBA), of uint8 or of floats from 0 to 1; "
        f"this one is {array.dtype} with shape {array.shape}"
    )


def _normalised(image: Image.Image) -> Image.Image:
    ImageOps.exif_transpose(image, in_place=True)
    profile = image.info.get("icc_profile")
    if image.mode == "F":
        raise ImageError("a floating-point picture has no fixed white; save it with 8 or 16 bits")
    if image.mode.startswith("I"):
        image = image.convert("I").point(lambda value: value / 257 + 0.5).convert("L")
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("L" if image.mode == "LA" else "RGB")
    if profile:
        with suppress(ImageCms.PyCMSError):  # viewers, too, ignore a profile that does not fit
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    if image.mode != "RGB":
        image = image.convert("RGB")
    return Image.composite(image, Image.new("RGB", image.size, "white"), alpha) if alpha else image


def _why_unidentified(content: object) -> str:
    if content == b"":
        return "the file is empty"
    if isinstance(content, bytes) and content[4:11] == b"ftyphei" and "HEIF" not in Image.OPEN:
        return 'HEIC needs the heic extra: pip install ".[heic]" in the facesketch folder'
    return "the file is not a picture in a known format"


def output_format(path: Path, transparent: bool = False) -> str:
    name = OUTPUT_FORMATS.get(path.suffix.lower())
    if name is None:
        raise SettingError(f"{path}: an output's name ends in one of {', '.join(OUTPUT_FORMATS)}")
    if transparent and name == "JPEG":
        raise SettingError(f"{path}: JPEG has no transparency; use .png or .webp")
    return name


def encode(image: Image.Image, format: str = "PNG", record: str = "") -> bytes:
    """The file's content. Its only metadata is `record`, which `read_record` returns."""
    text = _RECORD_PREFIX + record if record else ""
    chunks = PngImagePlugin.PngInfo()
    if text:
        chunks.add_text("comment", text)
    options: dict[str, dict[str, object]] = {
        "PNG": {"pnginfo": chunks, "compress_level": 1},  # pencil grain barely shrinks at slower levels
        "JPEG": {"comment": text, "quality": 92},
        "WEBP": {"xmp": text.encode(), "quality": 92},
    }
    buffer = io.BytesIO()
    image.save(buffer, format, **options[format])
    return buffer.getvalue()


def read_record(path: Path) -> str | None:
    """What `encode` recorded in a file, or None if it is not one of our sketches."""
    try:
        with Image.open(path) as image:
            stored = image.info.get("comment") or image.info.get("xmp") or ""
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    text = stored.decode("latin-1") if isinstance(stored, bytes) else stored
    return text.removeprefix(_RECORD_PREFIX) if text.startswith(_RECORD_PREFIX) else None
