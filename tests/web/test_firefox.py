import numpy as np
import pytest
from firefox import firefox
from made_study import small_study, study_sources
from serving import picture, running, wait_until

import facesketch
from facesketch.study import app as study_app
from facesketch.web.app import create_app
from facesketch.web.catalogue import Catalogue

TOKEN = "open-sesame"
FINISHED = "#stage[aria-busy=false]"


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as opened:
        yield opened


def sketch_on(tab):
    tab.find(FINISHED)
    return np.asarray(picture(tab.evaluate("document.querySelector('#sketch').src")["value"]))


def test_a_photo_is_drawn_downloaded_mended_and_kept(tab, photo_file):
    catalogue = Catalogue()
    catalogue.styles = {"ink": catalogue.styles["ink"]}  # fewer previews
    with running(create_app(catalogue), token=TOKEN) as url:
        tab.open(f"{url}/?token={TOKEN}")
        tab.click("button", "Choose a photo")
        tab.choose_file("#file", photo_file)
        tab.click("summary", "Colour")
        tab.click("input", "Sepia")
        tab.click("button", "Download")
        expected = np.asarray(facesketch.draw(photo_file, "ink", colour="sepia"))
        saved = tab.downloads / "me.sketch.png"
        wait_until(lambda: saved.exists() and saved.read_bytes()[-8:-4] == b"IEND")
        assert np.array_equal(picture(saved.read_bytes()), expected)
        assert np.array_equal(sketch_on(tab), expected)

        tab.click("summary", "Frame")
        tab.click("button", "Mend the mask")
        tab.click("label", "Brush out")
        tab.click("#mask")
        tab.click("button", "Apply")
        mended = sketch_on(tab)
        assert not np.array_equal(mended, expected)

        tab.click("a", "API")
        tab.find("h2", "POST /api/draw")
        tab.act("browsingContext.traverseHistory", delta=-1)
        assert np.array_equal(sketch_on(tab), mended)


def test_a_study_is_answered_on_a_phones_screen(tab, tmp_path):
    study = small_study(study_sources(tmp_path), tmp_path / "my.study")
    with running(study_app.create_app(study)) as url:
        tab.open(url, 390, 660)
        for selector, text in ("label", "Yes"), ("button", "Take part"), ("button", "Begin"):
            tab.click(selector, text)
        tab.find("#choices button")
        assert tab.evaluate("document.documentElement.scrollHeight")["value"] == 660
        tab.click("#choices button:last-child")
        tab.find("progress[value='1']")
    assert [answer.choice for answer in study.answers()] == [4]
