from dataclasses import replace

import numpy as np
import pytest
import skimage.data
from PIL import Image

from facesketch import ImageError, NoFaceError
from facesketch.face.detection import find_faces
from facesketch.face.portrait import Portrait
from facesketch.imaging import images
from facesketch.imaging.geometry import CANVAS_EYES, Pyramid, apply
from facesketch.options import DrawOptions

EYES = np.array([[203.5, 101.0], [246.5, 103.5]])  # the sample's, read off an enlargement by a model


def faces(picture):
    return find_faces(Pyramid(images.read_photo(picture)))


def test_the_eyes_are_found_and_put_on_the_canvas(astronaut):
    (face,) = faces(astronaut)
    assert np.abs(face.eyes - EYES).max() < 2.5
    assert np.abs(apply(face.to_canvas, EYES) - CANVAS_EYES).max() < 3


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_photo_gives_the_same_crop(astronaut, quarters):
    portraits = [
        Portrait.of(photo.copy(), DrawOptions()) for photo in (astronaut, np.rot90(astronaut, quarters))
    ]
    upright, turned = (apply(each.grid.from_photo, each.faces[0].landmarks) for each in portraits)
    assert np.abs(upright - turned).mean() < 5  # of 1000


def test_a_small_face_in_a_large_photo_is_found_once(astronaut):
    scene = Image.new("RGB", (4000, 3000), "grey")
    scene.paste(Image.fromarray(astronaut).resize((340, 340)), (2900, 700))
    (face,) = faces(scene)
    assert np.abs(face.eyes - (EYES * 340 / 512 + (2900, 700))).max() < 3


@pytest.mark.parametrize("box", [(180, 75, 270, 170), (195, 0, 400, 300)], ids=["fills the frame", "cut"])
def test_a_tightly_cropped_face_is_found(astronaut, box):
    (face,) = faces(Image.fromarray(astronaut).crop(box))
    assert np.abs(face.eyes + box[:2] - EYES).max() < 5


@pytest.mark.parametrize("name", ["coffee", "brick", "text", "rocket"])
def test_other_things_are_not_faces(name):
    with pytest.raises(NoFaceError):
        Portrait.of(images.read_photo(getattr(skimage.data, name)()), DrawOptions())


def test_a_doubtful_pattern_in_a_large_photo_is_not_a_face():
    assert faces(Image.fromarray(skimage.data.coffee()).resize((4000, 3000))) == []


def test_a_face_a_third_as_large_as_another_is_found(astronaut):
    group = Image.new("RGB", (3000, 2000), "grey")
    group.paste(Image.fromarray(astronaut).resize((1800, 1800)))
    group.paste(Image.fromarray(astronaut).resize((600, 600)), (2200, 500))
    assert len(faces(group)) == 2


@pytest.mark.parametrize("quarters", range(4))
def test_everyone_in_a_turned_group_is_found_once(astronaut, quarters):
    assert len(faces(np.rot90(np.tile(astronaut[:300, 80:380], (2, 4, 1)), quarters))) == 8


def test_a_crowd_shares_the_picture_and_has_a_limit(astronaut):
    (face,) = faces(astronaut)
    places = np.random.default_rng(0).uniform(0, 120, (201, 3)) * (1, 1, 0)
    crowd = [
        replace(face, mesh=face.mesh + place + (n % 8 * 220, n // 8 * 300, 0))
        for n, place in enumerate(places)
    ]
    photo, options = Pyramid(np.zeros((2000, 2100, 3), np.uint8)), DrawOptions(face="all")
    portrait = Portrait.framed(photo, crowd[:10], options)
    part = portrait.grid.cropped(500, 500, 1100, 1300).resized(0.2)
    assert sum(sitter.share(part) for sitter in portrait.sitters) == pytest.approx(1, abs=0.01)
    with pytest.raises(ImageError, match="201 faces"):
        Portrait.framed(photo, crowd, options)


def test_faces_are_chosen_by_size_or_from_the_left(astronaut):
    group = Image.new("RGB", (900, 512), "grey")
    group.paste(Image.fromarray(astronaut).resize((380, 380)), (0, 100))
    group.paste(Image.fromarray(astronaut), (388, 0))

    def chosen(face):
        return [
            sitter.face.centre[0] > 388
            for sitter in Portrait.of(np.asarray(group), DrawOptions(face=face)).sitters
        ]

    assert [chosen(face) for face in ("largest", "1", "2", "all")] == [[True], [False], [True], [False, True]]
    with pytest.raises(NoFaceError, match="has 2"):
        chosen("3")
    portrait = Portrait.of(np.asarray(group), DrawOptions(face="all"))
    assert sum(sitter.share(portrait.grid) for sitter in portrait.sitters) == pytest.approx(1, abs=1e-3)


def test_the_mask_holds_the_person(astronaut):
    portrait = Portrait.of(astronaut, DrawOptions(frame="photo"))
    mask = portrait.sitters[0].mask.on(portrait.grid)
    assert min(mask[110, 225], mask[35, 225], mask[400, 200]) > 0.8
    assert max(mask[60, 40], mask[60, 420]) < 0.1


def test_aligned_means_the_canvas(astronaut):
    with pytest.raises(ImageError, match="512×512"):
        Portrait.of(astronaut, DrawOptions(aligned=True))


@pytest.mark.parametrize("side", ["photos", "sketches"])
def test_aligned_data_has_its_eyes_where_we_put_them(data, side):
    found = [faces(path) for path in images.find_pictures(data / "cuhk/train" / side)[::8]]
    assert np.mean([np.linalg.norm(face.eyes - CANVAS_EYES, axis=1) for (face,) in found]) < 1.8
