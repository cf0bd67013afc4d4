"""Finding, reading and writing pictures."""

import io
import os
import zlib
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

from facesketch.errors import ImageError, SettingError
from facesketch.imaging.arrays import Grey, Rgb
from facesketch.imaging.decoding import decode
from facesketch.imaging.records import read_record, record_text

type Picture = str | os.PathLike[str] | bytes | Image.Image | np.ndarray

PICTURE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"}
    | {".pgm", ".ppm", ".pnm", ".avif", ".heic", ".heif"}
)
_STILL_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}
BESIDE = ".sketch"  # before the suffix of a drawing that lies beside its photo
MAX_FILE_BYTES = 2 * 2**30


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
    return sorted(path for path in found if not _is_pipe_or_device(path))


def _is_pipe_or_device(path: Path) -> bool:
    return path.exists() and not path.is_file() and not path.is_dir()


def find_photos(folder: Path) -> list[Path]:
    """As `find_pictures`, but without what facesketch wrote: its drawings and its sheets."""
    pictures = find_pictures(folder)
    return [path for path in pictures if not path.stem.endswith(BESIDE) and read_record(path) is None]


def find_drawings(folder: Path) -> list[Path]:
    """An artist's drawings, whatever their names. Ours count only in a folder that holds no others."""
    pictures = find_pictures(folder)
    return [path for path in pictures if read_record(path) is None] or pictures


def find_outputs(folder: Path) -> list[Path]:
    """Drawings to be scored: as `find_pictures`, but without the photos that ours lie beside."""
    pictures = find_pictures(folder)
    stems = {path.with_suffix("") for path in pictures}
    return [path for path in pictures if path.with_suffix(BESIDE) not in stems]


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
    return decode(picture)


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


def output_format(path: Path) -> str:
    """For a picture that is not a drawing, such as a contact sheet."""
    name = _STILL_FORMATS.get(path.suffix.lower())
    if name is None:
        raise SettingError(f"{path}: an output's name ends in one of {', '.join(_STILL_FORMATS)}")
    return name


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
