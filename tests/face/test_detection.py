import csv

import numpy as np
import pytest
import skimage.data
from PIL import Image

from facesketch.face.detection import find_faces
from facesketch.imaging import images
from facesketch.imaging.geometry import CANVAS_EYES, Pyramid, apply

EYES = np.array([[203.5, 101.0], [246.5, 103.5]])  # the sample's, read off an enlargement by a model


def faces(picture, **options):
    return find_faces(Pyramid(images.read_photo(picture)), **options)


def test_the_eyes_are_found_and_put_on_the_canvas(astronaut):
    (face,) = faces(astronaut)
    assert np.abs(face.eyes - EYES).max() < 2.5
    assert np.abs(apply(face.to_canvas, EYES) - CANVAS_EYES).max() < 3


@pytest.mark.parametrize(("size", "side"), [((3000, 2000), 340), ((640, 480), 120)])
def test_a_small_face_is_found_once(astronaut, size, side):
    scene, corner = Image.new("RGB", size, "grey"), (size[0] * 7 // 10, size[1] // 4)
    scene.paste(Image.fromarray(astronaut).resize((side, side)), corner)
    (face,) = faces(scene)
    assert np.abs(face.eyes - (EYES * side / 512 + corner)).max() < 3


@pytest.mark.parametrize("box", [(180, 75, 270, 170), (195, 0, 400, 300)], ids=["fills the frame", "cut"])
def test_a_tightly_cropped_face_is_found(astronaut, box):
    (face,) = faces(Image.fromarray(astronaut).crop(box))
    assert np.abs(face.eyes + box[:2] - EYES).max() < 5


def test_a_face_in_the_dark_is_found(astronaut):
    (face,) = faces(astronaut // 7)
    assert np.abs(face.eyes - EYES).max() < 3


@pytest.mark.parametrize("name", ["chelsea", "coffee", "brick", "text", "rocket"])
def test_other_things_are_not_faces(name):
    assert faces(getattr(skimage.data, name)()) == []


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (900, 3)])
def test_a_sliver_has_no_face(size):
    assert faces(Image.new("RGB", size)) == []


def test_a_face_an_eighth_as_large_as_another_is_found_unless_spared(astronaut):
    group = Image.new("RGB", (1600, 1400), "grey")
    group.paste(Image.fromarray(astronaut).resize((1400, 1400)))
    group.paste(Image.fromarray(astronaut).resize((175, 175)), (1410, 500))
    assert [len(faces(group)), len(faces(group, smallest=1))] == [2, 1]


@pytest.mark.parametrize("quarters", range(4))
def test_everyone_in_a_turned_group_is_found_once(astronaut, quarters):
    group = np.rot90(np.tile(astronaut[:300, 80:380], (2, 4, 1)), quarters)
    assert [face.quarters for face in faces(group, smallest=0.5)] == [quarters] * 8


@pytest.mark.parametrize("side", ["photos", "sketches"])
def test_aligned_data_has_its_eyes_where_we_put_them(data, side):
    found = [faces(path) for path in images.find_pictures(data / "cuhk/train" / side)[::8]]
    assert np.mean([np.linalg.norm(face.eyes - CANVAS_EYES, axis=1) for (face,) in found]) < 1.8


def test_every_annotated_face_is_found_and_no_other(data):
    with (data / "hard/faces.csv").open() as file:
        rows = list(csv.reader(file))[1:]
    for name in {row[0] for row in rows}:
        boxes = np.array([row[1:] for row in rows if row[0] == name], int)
        centres = np.array([face.centre for face in faces(data / "hard" / name)])[:, None]
        inside = ((centres > boxes[:, :2]) & (centres < boxes[:, :2] + boxes[:, 2:])).all(axis=2)
        assert inside.any(axis=0).all() and len(centres) == len(boxes), name


def test_a_dog_is_no_face(data):
    assert faces(data / "hard/dog.jpg") == []
