import io
import struct
import subprocess
import sys
import threading
from contextlib import suppress

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, PngImagePlugin

from facesketch import ImageError
from facesketch.imaging import decoding, images
from facesketch.runtime import extras


@pytest.fixture
def picture(astronaut):
    return Image.fromarray(astronaut[:200, 130:310])


def saved(image, format, **options):
    buffer = io.BytesIO()
    if format == "HEIF":
        pillow_heif.from_pillow(image).save(buffer, **options)
    else:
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
    monkeypatch.setattr(extras, "installed", lambda extra: False)
    with pytest.raises(ImageError, match=r"pip install.*\[heic\]"):
        images.read_photo(saved(picture, "HEIF"))


@pytest.mark.filterwarnings("error")
def test_a_phones_200_megapixels_are_read_at_half_size_and_pillows_limit_stays():
    content, limits, done = saved(Image.new("L", (16320, 12240)), "JPEG"), set(), threading.Event()

    def watch():
        while not done.wait(0.0002):
            limits.add(Image.MAX_IMAGE_PIXELS)

    threading.Thread(target=watch, daemon=True).start()
    assert images.read_photo(content).shape == (6120, 8160, 3)
    done.set()
    assert limits == {Image.MAX_IMAGE_PIXELS}


def test_every_form_is_halved_alike(picture, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_OUTPUT_PIXELS", 30_000)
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


def tiff(data, size, bits, photometric=1, sample_format=1):
    """One grey strip, in forms that Pillow does not write."""
    tags = {
        256: size[0],
        257: size[1],
        258: bits,
        262: photometric,
        273: 8,
        279: len(data),
        339: sample_format,
    }
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<I", 8 + len(data)) + data + struct.pack("<H", 7) + entries + bytes(4)


def test_deep_pictures_keep_their_tones(picture):
    grey = picture.convert("L")
    levels = np.asarray(grey).astype(int)
    twelve = np.unpackbits((levels * 4095 // 255).astype(">u2").view(np.uint8)).reshape(-1, 16)[:, 4:]
    for form in (
        tiff((65535 - levels * 257).astype("<u2").tobytes(), grey.size, 16, photometric=0),
        tiff(np.packbits(twelve).tobytes(), grey.size, 12),
        tiff((levels * 32767 // 255).astype("<i2").tobytes(), grey.size, 16, sample_format=2),
        saved(grey.convert("I"), "TIFF"),
        grey.convert("I"),
        Image.fromarray(levels.astype(np.int32) * 257),
    ):
        assert error(images.read_photo(form), grey) == 0


def test_pictures_with_no_fixed_white_say_so(picture):
    levels = np.asarray(picture.convert("L")).astype(int)
    pq = {
        "color_primaries": 9,
        "transfer_characteristics": 16,
        "matrix_coefficients": 9,
        "full_range_flag": 1,
    }
    for form, cause in (
        (tiff((levels * 0x01010101).astype("<u4").tobytes(), picture.size, 32), "32-bit"),
        (Image.fromarray(levels.astype(np.int32) * 16), "32-bit"),
        (saved(picture, "HEIF", **pq), "HDR"),
        (saved(picture, "AVIF").replace(b"nclx\0\1\0\x0d", b"nclx\0\x09\0\x10"), "HDR"),
    ):
        with pytest.raises(ImageError, match=f"{cause}.*no fixed white"):
            images.read_photo(form)


# A valid orientation of 6, and a resolution stored as text.
MISTYPED = b"Exif\0\0II*\0" + struct.pack("<IHHHIIHHI4sI", 8, 2, 274, 3, 1, 6, 282, 2, 3, b"72", 0)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "exif", [MISTYPED, b"Exif\0\0junk and more junk", b"Exif\0\0II*\0\xff", MISTYPED[:18]]
)
def test_odd_exif_gives_the_clean_files_pixels(picture, format, exif):
    clean = images.read_photo(saved(picture, format))
    wanted = np.rot90(clean, -1) if exif is MISTYPED else clean
    assert np.array_equal(images.read_photo(saved(picture, format, exif=exif)), wanted)


def test_a_tiff_whose_resolution_is_text_is_read(picture):
    content = saved(picture, "TIFF", resolution=72, resolution_unit=2, tiffinfo={274: 6})
    mistyped = content.replace(struct.pack("<HHI", 282, 5, 1), struct.pack("<HHI", 282, 2, 8))
    assert mistyped != content
    assert np.array_equal(images.read_photo(mistyped), np.rot90(picture, -1))


@pytest.mark.parametrize("packed", [False, True])
def test_a_png_with_megabytes_of_xmp_is_read(picture, packed):
    chunks = PngImagePlugin.PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", '<x tiff:Orientation="3"/>' + " " * 3_000_000, zip=packed)
    assert error(images.read_photo(saved(picture, "PNG", pnginfo=chunks)), picture.rotate(180)) == 0


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(picture, options):
    whole = saved(picture, "JPEG", **options)
    for cut in 1, 2:
        assert np.array_equal(images.read_photo(whole[:-cut]), images.read_photo(whole))
    at_a_restart = [whole[: whole.rindex(b"\xff\xd3")]] if "restart_marker_blocks" in options else []
    for damaged in *(whole[:-cut] for cut in range(20, 3000, 97)), whole[:-900] + bytes(900), *at_a_restart:
        with pytest.raises(ImageError, match="cut off"):
            images.read_photo(damaged)


def test_strips_give_the_whole_pictures_result(picture, monkeypatch):
    picture.putalpha(picture.convert("L"))
    forms = picture, picture.quantize(), picture.convert("L").convert("I")
    whole = [images.read_photo(form) for form in forms]
    monkeypatch.setattr(decoding, "_STRIP_PIXELS", 10_000)
    assert all(map(np.array_equal, whole, map(images.read_photo, forms), strict=True))


def test_the_library_leaves_its_host_as_it_was(picture, tmp_path):
    (tmp_path / "me.heic").write_bytes(saved(picture, "HEIF"))
    host = """if True:
        import os, sys, warnings
        import cv2
        from PIL import Image, ImageFile, PngImagePlugin
        Image.init()
        def state():
            limits = Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, PngImagePlugin.MAX_TEXT_CHUNK
            return limits, dict(os.environ), list(Image.OPEN), list(warnings.filters), cv2.getNumThreads()
        before = state()
        import facesketch
        facesketch.draw(sys.argv[1], size=50)
        assert state() == before
    """
    subprocess.run([sys.executable, "-c", host, tmp_path / "me.heic"], check=True)
