from dataclasses import replace

import cv2
import numpy as np
import pytest
import skimage.data
from PIL import Image

from facesketch import ImageError, NoFaceError
from facesketch.face.detection import find_faces
from facesketch.face.matting import guided_filter
from facesketch.face.portrait import Portrait
from facesketch.face.scene import Scene
from facesketch.imaging import images
from facesketch.imaging.geometry import Pyramid, apply
from facesketch.options import DrawOptions

HAIR, FACE, SUIT, FLAG = (35, 225), (110, 225), (400, 200), (60, 40)  # rows and columns of the sample


def portrait_of(photo, mask=None, **options):
    return Portrait.of(images.read_photo(photo), DrawOptions(**options), mask)


def covered(portrait):
    return [portrait.coverage(sitter, portrait.grid) for sitter in portrait.sitters]


def at(picture, points):
    x, y = np.round(points).astype(int).T
    inside = (x >= 0) & (y >= 0) & (x < picture.shape[1]) & (y < picture.shape[0])
    return picture[y[inside], x[inside]]


@pytest.fixture(scope="module")
def trio(astronaut):
    """Three people before one wall, the last the largest, and their faces."""
    person = Image.fromarray(astronaut)
    cutout = Image.fromarray((255 * covered(portrait_of(astronaut, frame="photo"))[0]).astype(np.uint8))
    group = Image.new("RGB", (900, 420), "#90a8b8")
    for left, side in (0, 360), (230, 340), (460, 440):
        group.paste(person.resize((side, side)), (left, 440 - side), cutout.resize((side, side)))
    photo = Pyramid(np.asarray(group))
    return photo, find_faces(photo, 0.5)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_photo_gives_the_same_crop(astronaut, quarters):
    portraits = [portrait_of(photo) for photo in (astronaut, np.rot90(astronaut, quarters))]
    upright, turned = (apply(each.grid.from_photo, each.faces[0].landmarks) for each in portraits)
    assert np.abs(upright - turned).mean() < 5  # of 1000


def test_a_head_keeps_its_tilt(astronaut):
    portrait = portrait_of(Image.fromarray(astronaut).rotate(25, center=(225, 130)))
    left, right = apply(portrait.grid.from_photo, portrait.faces[0].eyes)
    assert np.degrees(np.arctan2(*(right - left)[::-1])) == pytest.approx(-22, abs=3)


@pytest.mark.parametrize(("frame", "width"), [("portrait", 800), ("square", 1000), ("round", 1000)])
def test_a_frame_holds_a_tall_hat(astronaut, frame, width):
    photo = cv2.copyMakeBorder(astronaut, 100, 0, 0, 0, cv2.BORDER_REPLICATE)
    mask = cv2.ellipse(np.zeros(photo.shape[:2], np.float32), (225, 180), (60, 115), 0, 0, 360, 1, -1)
    portrait = portrait_of(photo, mask, frame=frame)
    assert portrait.grid.size == (width, 1000)
    assert at(covered(portrait)[0], apply(portrait.grid.from_photo, np.array([[225, 68]]))) > 0.9


def test_a_round_frame_leaves_the_corners_bare(astronaut):
    (coverage,) = covered(portrait_of(astronaut, frame="round", face="none"))
    assert coverage[500, 100] == 1 and coverage[130, 130] == 0


def test_the_mask_holds_the_person(astronaut):
    (mask,) = covered(portrait_of(astronaut, frame="photo"))
    assert min(mask[FACE], mask[HAIR], mask[SUIT]) > 0.9
    assert max(mask[FLAG], mask[60, 420]) < 0.05


@pytest.mark.parametrize("frame", ["photo", "portrait"])
def test_the_mesh_is_drawn_though_the_segmenter_sees_nobody(astronaut, monkeypatch, frame):
    monkeypatch.setattr("facesketch.face.selfie.segment", lambda picture: np.zeros((256, 256), np.float32))
    portrait = portrait_of(astronaut[80:175, 178:272], frame=frame)
    points = apply(portrait.grid.from_photo, portrait.faces[0].landmarks)
    assert (at(covered(portrait)[0], points) > 0.5).mean() > 0.93


def test_faces_are_chosen_by_size_or_from_the_left(trio):
    def chosen(face):
        return [
            trio[1].index(each.face) + 1
            for each in Portrait.framed(*trio, DrawOptions(frame="photo", face=face)).sitters
        ]

    assert [chosen(face) for face in ("largest", "2", "3,1", "all")] == [[3], [2], [1, 3], [1, 2, 3]]
    with pytest.raises(NoFaceError, match=r"face 4 .* has 3"):
        chosen("1,4")


def test_each_in_a_group_has_their_own_body(trio):
    masks = covered(Portrait.framed(*trio, DrawOptions(face="all")))
    chests = np.array([face.centre + np.array([0, 4 * face.eye_distance]) for face in trio[1]])
    assert np.array([at(mask, chests) for mask in masks]) == pytest.approx(np.eye(3), abs=0.1)
    assert sum(masks).max() < 1.3


def test_a_drawn_background_is_shared_out_among_the_chosen(trio):
    assert sum(covered(Portrait.framed(*trio, DrawOptions(face="1,3", background="drawn")))) == pytest.approx(
        1, abs=0.02
    )


def test_a_crowd_has_a_limit(trio):
    crowd = [replace(trio[1][0]) for _ in range(201)]
    with pytest.raises(ImageError, match="201 faces"):
        Portrait.framed(trio[0], crowd, DrawOptions(face="all"))


def test_nobody_reaches_across_a_collage_s_seams(astronaut):
    tile = astronaut[:260, 100:360]
    alone = covered(portrait_of(tile, frame="photo"))[0].sum()
    portrait = portrait_of(np.tile(tile, (2, 2, 1)), face="all")
    assert len(portrait.sitters) == 4
    for coverage in covered(portrait):
        *others, own = np.sort(coverage.reshape(2, 260, 2, 260).sum(axis=(1, 3)), axis=None) / alone
        assert own > 0.9 and max(others) < 0.01


@pytest.mark.parametrize(("gain", "lift"), [(0.3, 0), (90 / 255, 120)], ids=["dim", "faded"])
def test_a_dim_or_faded_copy_ends_as_the_clean_one(astronaut, gain, lift):
    clean, copy = (
        portrait_of(each, frame="photo") for each in (astronaut, np.uint8(astronaut * gain + lift + 0.5))
    )
    assert np.abs(clean.photo.view(clean.grid).astype(int) - copy.photo.view(copy.grid)).mean() < 3
    assert copy.sitters[0].skin_darkness == pytest.approx(clean.sitters[0].skin_darkness, abs=0.05)


def test_pale_skin_beside_a_lamp_in_a_dark_room_stays_pale(astronaut):
    (sitter,) = portrait_of(cv2.circle(astronaut // 4, (450, 60), 30, (255, 255, 255), -1)).sitters
    assert sitter.skin_darkness < 0.3
    assert sitter.photo.view(sitter.canvas)[140:160, 70:130].mean() > 110


@pytest.mark.parametrize(("name", "dark"), [("009", False), ("033", False), ("051", True), ("079", True)])
def test_skin_tone_is_the_person_s(data, name, dark):
    darkness = portrait_of(data / f"portraits/{name}.jpg").sitters[0].skin_darkness
    assert darkness > 0.6 if dark else darkness < 0.25


def test_the_irises_lie_between_the_lids(astronaut):
    (sitter,) = portrait_of(astronaut).sitters
    for eye, middle in zip(sitter.eyes, sitter.face.eyes, strict=True):
        assert np.linalg.norm(eye.centre - middle) < 2.5 and 2.5 < eye.radius < 5
        assert eye.upper_lid[4, 1] < eye.centre[1] < eye.lower_lid[4, 1] and eye.openness > 0.2


def test_with_no_face_the_whole_picture_is_offered_and_drawn():
    with pytest.raises(NoFaceError, match="--face none"):
        portrait_of(skimage.data.coffee())
    portrait = portrait_of(skimage.data.coffee(), face="none")
    (sitter,) = portrait.sitters
    assert sitter.face is None and sitter.eyes == [] and sitter.skin_darkness == 0
    assert portrait.grid.size == (600, 400) and covered(portrait)[0] == pytest.approx(1)
    assert np.isfinite(Scene.of(sitter, portrait.grid).relative()[0]).all()


def test_a_given_mask_of_any_size_replaces_the_found_one(astronaut):
    mask = np.zeros((128, 128), np.float32)
    mask[:64] = 1
    (coverage,) = covered(portrait_of(astronaut, mask, frame="photo"))
    assert (coverage[FLAG], coverage[SUIT]) == pytest.approx((1, 0))


def test_a_given_mask_chooses_among_faces_and_must_hold_the_chosen(trio):
    mask = np.zeros((42, 90), np.float32)
    mask[:, :27] = 1
    for face in "largest", "all":
        assert [each.face for each in Portrait.framed(*trio, DrawOptions(face=face), mask).sitters] == trio[
            1
        ][:1]
    with pytest.raises(NoFaceError, match=r"face 2 .* outside"):
        Portrait.framed(*trio, DrawOptions(face="2"), mask)
    for wrong, message in (mask[:, :50], "50×42.*900×420"), (0 * mask, "no white"):
        with pytest.raises(ImageError, match=message):
            Portrait.framed(*trio, DrawOptions(), wrong)


def test_aligned_means_the_canvas_as_it_is(astronaut):
    photo = astronaut[:250, :200] // 2
    portrait = portrait_of(photo, aligned=True)
    assert (portrait.photo.view(portrait.grid) == photo).all()
    with pytest.raises(ImageError, match="512×512"):
        portrait_of(astronaut, aligned=True)


def test_the_guided_filter_is_a_ridge_regression_in_each_window():
    random = np.random.default_rng(0)
    photo, rough = random.integers(0, 256, (9, 9, 3), np.uint8), random.random((9, 9), np.float32)
    guesses = []
    for y, x in np.ndindex(5, 5):
        colours, values = (
            photo[y : y + 5, x : x + 5].reshape(-1, 3) / 255,
            rough[y : y + 5, x : x + 5].ravel(),
        )
        centred = colours - colours.mean(axis=0)
        slope = np.linalg.solve(centred.T @ centred + 25e-3 * np.eye(3), centred.T @ values)
        guesses.append(values.mean() + (photo[4, 4] / 255 - colours.mean(axis=0)) @ slope)
    assert guided_filter(photo, rough, 2, photo)[4, 4] == pytest.approx(np.mean(guesses), abs=1e-4)
