"""Reading and writing pictures. Orientation, colour, depth and alpha are normalised here alone."""

import io
import os
import threading
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin, UnidentifiedImageError

from facesketch.errors import ImageError, SettingError, TooManyPixelsError
from facesketch.imaging.arrays import Grey, Rgb
from facesketch.options import MAX_OUTPUT_PIXELS

# Pillow knows many more formats, and hands some of them to other programs.
_FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF"]

with suppress(ImportError):
    import pillow_heif

    pillow_heif.register_heif_opener()
    _FORMATS.append("HEIF")

type Picture = str | os.PathLike[str] | bytes | Image.Image | np.ndarray

PICTURE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"}
    | {".pgm", ".ppm", ".pnm", ".avif", ".heic", ".heif"}
)
OUTPUT_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}
MAX_PIXELS = 250_000_000
MAX_FILE_BYTES = 2 * 2**30
_TOO_LARGE = f"the picture is past the limit of {MAX_PIXELS // 10**6} megapixels"
_RECORD_PREFIX = "facesketch "
_opening = threading.Lock()


def find_pictures(folder: Path) -> list[Path]:
    """Every picture in a folder and its subfolders, in order, without hidden files and folders.

    A folder that may not be listed stands for its pictures, so that reading it reports the cause.
    """
    found = []

    def keep_forbidden(error: OSError) -> None:
        if isinstance(error, PermissionError):
            found.append(Path(error.filename))

    for parent, folders, names in os.walk(folder, onerror=keep_forbidden):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found.extend(path for path in paths if path.suffix.lower() in PICTURE_SUFFIXES)
    return sorted(found)


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise ImageError(f"cannot read {path}: it is past the limit of {MAX_FILE_BYTES >> 30} GiB")
        return Path(path).read_bytes()
    except OSError as error:
        raise ImageError(f"cannot read {path}: {error.strerror}") from error


def read_photo(picture: Picture) -> Rgb:
    """Any accepted picture as upright 8-bit sRGB, with transparent parts on white.

    One with more pixels than an output may have is halved, so that its own frame can be drawn.
    """
    if isinstance(picture, np.ndarray):
        picture = _from_array(picture)
    elif isinstance(picture, str | os.PathLike):
        picture = read_bytes(picture)
    elif not isinstance(picture, bytes | Image.Image):
        raise ImageError(f"a picture is a path, bytes, a PIL image or an array, not {type(picture).__name__}")
    try:
        if isinstance(picture, bytes):
            image = open_header(io.BytesIO(picture))
            if _pixels(image) > MAX_OUTPUT_PIXELS:
                image.draft(None, (image.width // 2, image.height // 2))  # a JPEG is never held whole
        else:
            _pixels(picture)
            image = picture.copy()
        image = _normalised(image)
        photo = np.asarray(image.reduce(2) if _pixels(image) > MAX_OUTPUT_PIXELS else image)
    except UnidentifiedImageError as error:
        raise ImageError(_why_unidentified(picture)) from error
    except Image.DecompressionBombError as error:
        raise TooManyPixelsError(_TOO_LARGE) from error
    except ImageError, MemoryError:
        raise
    except Exception as error:  # each decoder has errors of its own
        raise ImageError(f"the picture is damaged or cut off ({error})") from error
    if not photo.size:
        raise ImageError("the picture has no pixels")
    return photo


def open_header(source: io.BytesIO | Path) -> Image.Image:
    """The header, under our limit on pixels. Pillow's own is below a phone's photos and is global,
    so it is changed only for this moment."""
    with _opening:
        theirs, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
        try:
            return Image.open(source, formats=_FORMATS)
        finally:
            Image.MAX_IMAGE_PIXELS = theirs


def _pixels(image: Image.Image) -> int:
    if image.width * image.height > MAX_PIXELS:
        raise TooManyPixelsError(_TOO_LARGE)
    return image.width * image.height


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
    if image.format == "TIFF" and image.getexif().get(ExifTags.Base.NewSubfileType) == 1:
        raise ImageError("only a preview of this camera raw file can be read; export it as JPEG or TIFF")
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
    if isinstance(content, bytes) and content[4:11] == b"ftyphei" and "HEIF" not in _FORMATS:
        return 'HEIC needs the heic extra: pip install ".[heic]" in the facesketch folder'
    return "the file is not a picture in a known format"


def output_format(path: Path, transparent: bool = False) -> str:
    name = OUTPUT_FORMATS.get(path.suffix.lower())
    if name is None:
        raise SettingError(f"{path}: an output's name ends in one of {', '.join(OUTPUT_FORMATS)}")
    if transparent and name == "JPEG":
        raise SettingError(f"{path}: JPEG has no transparency; use .png or .webp")
    return name


def record_text(record: str) -> str:
    """What a file holds so that `read_record` returns `record`."""
    return _RECORD_PREFIX + record if record else ""


def encode(
    image: Image.Image, format: str = "PNG", record: str = "", dpi: float | None = None, **more: object
) -> bytes:
    """The file's content. Its only metadata are `record` and `dpi`. `more` goes to Pillow's `save`."""
    text = record_text(record)
    chunks = PngImagePlugin.PngInfo()
    if text:
        chunks.add_text("comment", text)
    options: dict[str, dict[str, object]] = {
        # A sketch is runs of blank paper, and grain that never repeats.
        "PNG": {"pnginfo": chunks, "compress_type": zlib.Z_RLE},
        "JPEG": {"comment": text, "quality": 92},
        "WEBP": {"xmp": text.encode(), "quality": 92},
        "GIF": {"comment": text},
    }
    if dpi:
        exif = Image.Exif()  # WebP has no field of its own
        exif.update({ExifTags.Base.XResolution: dpi, ExifTags.Base.YResolution: dpi})
        exif[ExifTags.Base.ResolutionUnit] = 2  # inches
        options[format] |= {"exif": exif} if format == "WEBP" else {"dpi": (dpi, dpi)}
    buffer = io.BytesIO()
    image.save(buffer, format, **options[format] | more)
    return buffer.getvalue()


def read_record(path: Path) -> str | None:
    """What `encode` recorded in a file, or None if it is not one of our sketches."""
    try:
        with open_header(path) as image:
            stored = image.info.get("comment") or image.info.get("xmp") or ""
    except Exception:  # whatever is wrong with it is reported when it is read as a photo
        return None
    text = stored.decode("latin-1") if isinstance(stored, bytes) else str(stored)
    return text.removeprefix(_RECORD_PREFIX) if text.startswith(_RECORD_PREFIX) else None
