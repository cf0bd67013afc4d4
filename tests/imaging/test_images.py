import io
import os
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image, ImageCms

from facesketch import ImageError
from facesketch.imaging import images


@pytest.fixture
def picture(astronaut):
    return Image.fromarray(astronaut[:200, 130:310])


def saved(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def error(read, wanted):
    return np.abs(read.astype(int) - np.asarray(wanted.convert("RGB"))).mean()


STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_orientation_tags_are_applied(picture, orientation, format):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = saved(picture.transpose(STORED_AS[orientation]), format, exif=exif)
    assert error(images.read_photo(content), picture) < 4
    assert error(images.read_photo(Image.open(io.BytesIO(content))), picture) < 4


@pytest.mark.parametrize(
    ("mode", "format", "options"),
    [
        ("RGB", "JPEG", {"progressive": True}),
        ("CMYK", "JPEG", {}),
        ("RGB", "MPO", {"save_all": True, "append_images": [Image.new("RGB", (180, 200))]}),
        ("P", "PNG", {}),
        ("RGBA", "PNG", {}),
        ("P", "GIF", {}),
        *(("RGB", format, {}) for format in ("BMP", "PPM", "TIFF", "WEBP", "AVIF", "HEIF")),
    ],
)
def test_common_formats_read_alike(picture, mode, format, options):
    stored = picture.quantize() if mode == "P" else picture.convert(mode)
    assert error(images.read_photo(saved(stored, format, **options)), picture) < 4


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_are_scaled_not_clipped(picture, format):
    grey = picture.convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    assert error(images.read_photo(saved(deep, format)), grey) == 0


def test_transparent_parts_become_white():
    assert (images.read_photo(saved(Image.new("RGBA", (4, 4), (9, 9, 9, 0)), "PNG")) == 255).all()
    assert (images.read_photo(saved(Image.new("LA", (4, 4), (0, 128)), "PNG")) == 127).all()


def test_a_colour_profile_is_applied(picture):
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    red, blue = profile.index(b"rXYZ"), profile.index(b"bXYZ")
    profile[red], profile[blue] = b"br"  # a profile whose primaries are swapped
    swapped = Image.merge("RGB", picture.split()[::-1])
    assert error(images.read_photo(saved(swapped, "PNG", icc_profile=bytes(profile))), picture) < 1


def test_arrays_in_the_documented_forms(astronaut):
    assert np.array_equal(images.read_photo(astronaut / 255), astronaut)
    assert np.array_equal(images.read_photo(astronaut[..., 0])[..., 2], astronaut[..., 0])


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (b"", "empty"),
        (b"hello", "not a picture"),
        (saved(Image.effect_noise((99, 99), 50), "JPEG")[:900], "cut off"),
        (b"P5 16000 16000 255 ", "250 megapixels"),
        (b"P5 90000 90000 255 ", "250 megapixels"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a picture"),
        (saved(Image.new("RGB", (160, 120)), "TIFF", tiffinfo={254: 1}), "camera raw"),
        ("no-such-file.jpg", "no-such-file.jpg"),
        (np.zeros((3, 50, 50), np.uint8), r"\(3, 50, 50\)"),
        (np.full((9, 9), 200.0), "float64"),
        ([1, 2], "list"),
    ],
    ids=range(11),
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_bad_pictures_name_their_cause(picture, cause):
    with pytest.raises(ImageError, match=cause):
        images.read_photo(picture)


def test_heic_without_its_extra_names_it(picture, monkeypatch):
    monkeypatch.setattr(images, "_FORMATS", [name for name in images._FORMATS if name != "HEIF"])
    with pytest.raises(ImageError, match=r"pip install.*\[heic\]"):
        images.read_photo(saved(picture, "HEIF"))


@pytest.mark.filterwarnings("error")
def test_a_phones_200_megapixels_are_read_at_half_size_and_pillows_limit_stays():
    limit = Image.MAX_IMAGE_PIXELS
    assert images.read_photo(saved(Image.new("L", (16320, 12240)), "JPEG")).shape == (6120, 8160, 3)
    assert limit == Image.MAX_IMAGE_PIXELS


def test_every_form_is_halved_alike(picture, monkeypatch):
    monkeypatch.setattr(images, "MAX_OUTPUT_PIXELS", 30_000)
    for form in picture, saved(picture, "PNG"), saved(picture, "JPEG"):
        assert error(images.read_photo(form), picture.reduce(2)) < 4


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "film.mp4").open("wb") as file:
        file.truncate(3 * 2**30)
    with pytest.raises(ImageError, match=r"film\.mp4.*2 GiB"):
        images.read_photo(tmp_path / "film.mp4")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF"])
def test_any_damaged_header_is_read_or_refused(picture, tmp_path, format):
    whole = saved(picture.reduce(8), format)
    for at in range(300):
        (tmp_path / "damaged").write_bytes(whole[:at] + b"\0" + whole[at + 1 :])
        assert images.read_record(tmp_path / "damaged") is None
        with suppress(ImageError):
            assert images.read_photo(tmp_path / "damaged").shape[2] == 3


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP"])
def test_a_record_is_read_back(tmp_path, picture, format):
    (tmp_path / "ours").write_bytes(images.encode(picture, format, "abc"))
    (tmp_path / "theirs").write_bytes(saved(picture, format))
    assert (images.read_record(tmp_path / "ours"), images.read_record(tmp_path / "theirs")) == ("abc", None)


def test_folders_are_searched_without_their_clutter(tmp_path):
    (tmp_path / "sub [1]").mkdir()
    for name in "a.JPG", "sub [1]/é.png", "._a.JPG", ".DS_Store", "Thumbs.db", "notes.txt":
        (tmp_path / name).touch()
    assert images.find_pictures(tmp_path) == [tmp_path / "a.JPG", tmp_path / "sub [1]/é.png"]


def test_a_forbidden_folder_is_not_passed_over_in_silence(tmp_path, monkeypatch):
    def scan(folder, allowed=os.scandir):
        if str(folder).endswith("locked"):
            raise PermissionError(13, "Permission denied", folder)
        return allowed(folder)

    (tmp_path / "locked").mkdir()
    monkeypatch.setattr(os, "scandir", scan)  # root may list anything
    assert images.find_pictures(tmp_path) == [tmp_path / "locked"]


def test_the_resolution_is_marked(picture):
    png, jpeg, webp = (
        Image.open(io.BytesIO(images.encode(picture, f, dpi=300))) for f in ("PNG", "JPEG", "WEBP")
    )
    assert png.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert jpeg.info["dpi"] == (300, 300)
    assert dict(webp.getexif()) == {282: 300, 283: 300, 296: 2}
