import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import facesketch
from facesketch import SettingError, Sketcher, Style, StyleError
from facesketch.face.portrait import Portrait
from facesketch.imaging import images
from facesketch.methods.base import Job
from facesketch.methods.neural.settings import NeuralSettings
from facesketch.options import DrawOptions
from facesketch.style.manifest import BUILTIN

CHEEK, HAIR, WALL = np.s_[118:130, 196:206], np.s_[25:45, 200:250], np.s_[20:200, 380:500]


def ink(photo, **options):
    return 1 - images.read_grey(facesketch.draw(photo, **options))


@pytest.mark.parametrize("style", BUILTIN)
def test_each_style_draws_a_print_on_clean_paper(astronaut, style):
    drawn = ink(astronaut, style=style)
    assert drawn.shape == (1000, 800)
    assert drawn[:100, :100].max() == 0
    for x in 317, 483:  # the eyes are darker than the cheeks below them
        assert drawn[425:455, x - 20 : x + 20].mean() > drawn[490:510, x - 20 : x + 20].mean() + 0.1


def test_every_form_of_a_photo_gives_one_sketch(astronaut, photo_file):
    forms = astronaut, photo_file, str(photo_file), photo_file.read_bytes(), Image.fromarray(astronaut)
    with ThreadPoolExecutor(2) as pool:
        assert len(set(pool.map(lambda form: facesketch.draw(form, size=500).tobytes(), forms))) == 1
    assert facesketch.draw(astronaut, size=500) != facesketch.draw(astronaut, size=500, seed=1)


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"size": 16}, (13, 16)),
        ({"size": 3000}, (2400, 3000)),
        ({"frame": "photo"}, (400, 512)),
        ({"face": "all", "size": 128}, (100, 128)),
    ],
)
def test_frames_and_sizes(astronaut, options, size):
    assert facesketch.draw(astronaut[:, :400], **options).size == size


def test_draw_is_sketch_and_image(astronaut):
    sketcher = Sketcher("ink")
    assert sketcher.draw(astronaut, detail=2, size=300) == sketcher.sketch(astronaut, detail=2).image(
        size=300
    )
    with pytest.raises(SettingError, match="size"):
        sketcher.sketch(astronaut, size=300)


def test_an_aligned_output_is_the_methods_tone():
    sketcher = Sketcher("pencil")
    photo = sketcher.style.pairs[0].canvas_photo
    portrait = Portrait.of(photo, DrawOptions(aligned=True))
    tone = sketcher.prepare().tone(portrait.sitters[0], portrait.grid, Job()).values
    assert images.read_grey(sketcher.draw(photo, aligned=True)) == pytest.approx(tone, abs=0.0021)


def test_the_background_is_blank_unless_drawn(astronaut):
    blank, drawn = (ink(astronaut, frame="photo", background=choice) for choice in ("blank", "drawn"))
    assert blank[WALL].max() < 0.02 < drawn[WALL].mean()
    assert blank[HAIR].mean() > 0.1


def test_a_group_is_drawn_in_place(astronaut):
    group = np.hstack([astronaut, astronaut])
    one, both = ink(group, frame="photo", face="2"), ink(group, face="all")
    assert one[:, :400].max() < 0.02
    assert min(both[:, :512][HAIR].mean(), both[:, 512:][HAIR].mean()) > 0.1


@pytest.mark.parametrize("style", BUILTIN)
def test_dark_skin_is_shaded_but_a_dim_photo_is_not(astronaut, style):
    dark = astronaut.copy()
    dark[:230, 140:310] = dark[:230, 140:310] * (0.42, 0.33, 0.3)
    pale, dim, shaded = (
        ink(each, style=style, frame="photo")[CHEEK].mean() for each in (astronaut, astronaut / 400, dark)
    )
    assert abs(dim - pale) < 0.05
    assert pale + 0.1 < shaded < 0.5


@pytest.mark.parametrize("method", ["neural", "gatys", "cnnmrf"])
def test_a_canvas_method_draws_the_whole_figure_on_blank_paper(astronaut, method):
    few = Style("few", Style.load("pencil").pairs[:3])
    drawn = ink(astronaut, style=few, method=method, settings={"iterations": 1}, frame="photo")
    assert drawn[HAIR].mean() > 0.1
    assert drawn[300:450, 50:300].mean() > 0.03
    assert drawn[WALL].max() == 0


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        ({"method": "magic"}, SettingError, "magic"),
        ({"style": "nobody"}, StyleError, "nobody.*pencil"),
        ({"style": "bold", "method": "neural"}, StyleError, "holds none"),
        (
            {"style": "pencil", "method": "neural", "settings": {"iterations": -1}},
            SettingError,
            "iterations must be",
        ),
        ({"style": "pencil", "method": "neural", "settings": {"patch": 20}}, SettingError, "multiple of 8"),
        ({"settings": {"colour": 1}}, SettingError, "colour"),
        ({"size": 16_000}, SettingError, "megapixels"),
        ({"face": 0}, SettingError, "face"),
        ({"seed": -1}, SettingError, "seed"),
        ({"device": "abacus"}, SettingError, "abacus"),
    ],
)
def test_a_wrong_call_names_its_cause(astronaut, call, error, cause):
    with pytest.raises(error, match=cause):
        facesketch.draw(astronaut, **call)


@given(st.sampled_from([DrawOptions, NeuralSettings]), st.data())
def test_any_value_is_accepted_whole_or_refused_by_name(kind, data):
    field = data.draw(st.sampled_from(kind.describe()))
    value = data.draw(st.none() | st.booleans() | st.integers(-9, 99) | st.floats() | st.text(max_size=4))
    try:
        parsed = kind.parse({field.name: value})
    except SettingError as error:
        assert field.name in str(error)
    else:
        assert kind.parse({name: str(each) for name, each in vars(parsed).items()}) == parsed


def test_raising_from_progress_cancels(astronaut):
    def cancel(fraction, drawing):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        Sketcher().draw(astronaut, progress=cancel)


def test_help_and_listing_import_nothing_heavy():
    code = "import sys, facesketch.cli; print({'torch', 'cv2', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
