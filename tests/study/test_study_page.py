# ruff: noqa: F811  (fixtures are imported by name)
import pytest
from browser import browser, button, page  # noqa: F401
from made_study import ten_days_pass
from playwright.sync_api import expect
from serving import running, served

from facesketch.imaging.data_urls import data_url
from facesketch.study import tables
from facesketch.study.app import create_app
from facesketch.study.store import PHOTO

TOKEN = "open-sesame"


@pytest.fixture
def url(study):
    with running(create_app(study), token=TOKEN) as address:
        yield address


def begin(page, url, code):
    page.goto(f"{url}/?token={TOKEN}#{code}")
    button(page, "Begin").click()
    expect(page.locator("#question")).to_be_visible()


def test_both_visits_in_a_browser(study, page):
    people = {data_url(study.picture(p, source)): p for p in range(6) for source in (PHOTO, 0, 1)}
    names = {}

    def answer_one():
        page.wait_for_selector("#begin:visible, #choices button:enabled:visible")
        if page.is_visible("#begin"):
            page.click("#begin")
            page.wait_for_selector("#question")
        person = people[page.locator("#shown img").last.get_attribute("src")]
        heading, buttons = page.inner_text("#question h1"), page.locator("#choices button")
        if heading.startswith("Which"):
            names[person] = page.inner_text("figcaption")
            offered = page.eval_on_selector_all("#choices img", "all => all.map(image => image.src)")
            button = buttons.nth([people[source] for source in offered].index(person))
        else:
            button = (
                page.get_by_role("button", name=names[person], exact=True)
                if "Who" in heading
                else buttons.last
            )
        with page.expect_response("**/api/next"):
            button.click()

    with served("study", "serve", study.path) as link:
        page.goto(link)
        page.check("[value=yes]")
        page.click("text=Take part")
        for count in range(1, 20):
            answer_one()
            assert len(study.answers()) == count
            if count == 7:
                page.reload()
        page.wait_for_selector("text=come back with your code")
        code = page.inner_text("#code")
        ten_days_pass(study)
        page.click("#leave")
        for typed, expected in ("WRONG", "no participant has that code"), (code.lower(), "Begin"):
            page.fill("[name=code]", typed)
            page.click("text=Continue")
            page.wait_for_selector(f"text={expected}")
        for _ in range(10):
            answer_one()
        page.wait_for_selector("text=That was the last question")
    recognition, artists, _ = tables(study)
    row = recognition.rows[0]
    assert [row[at] for at in (4, 5, 8, 9, 10)] == [*["100%"] * 4, "High"] and 0 < float(row[3]) < 60
    assert {row[3] for row in artists.rows} == {"9.00"}


@pytest.mark.parametrize("path", ["answer", "next"])
def test_a_failed_request_is_said_and_tried_again(study, url, page, path):
    begin(page, url, study.join(False))
    page.route(f"**/api/{path}", lambda route: route.fulfill(status=502, body="<h1>Bad gateway"), times=1)
    page.locator("#choices button").nth(2).click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    button(page, "Try again").click()
    expect(page.locator("progress")).to_have_attribute("value", "1")
    assert [answer.choice for answer in study.answers()] == [2]


def test_a_bookmark_without_the_token_says_what_to_do(study, url, page):
    code = study.join(False)
    page.goto(f"{url}/#{code}")
    expect(page.get_by_role("heading")).to_have_text("This page needs its link")
    page.get_by_label("enter the token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("#code")).to_have_text(code)


def test_another_code_in_the_address_is_another_participant(study, url, page):
    first, second = study.join(False), study.join(True)
    begin(page, url, first)
    page.goto(f"{url}/#{second.lower()}")
    expect(page.locator("#code")).to_have_text(second)
    button(page, "Begin").click()
    with page.expect_response("**/api/next"):
        page.locator("#choices button").first.click()
    assert [answer.artistic for answer in study.answers()] == [True]


@pytest.mark.parametrize("position", [0, 5, 10, 15], ids=["identify", "attractiveness", "recall", "rating"])
def test_pictures_and_choices_are_in_view_together(study, url, page, position):
    code = study.join(False)
    for at in range(position):
        study.answer(code, at, 0, 1)
    begin(page, url, code)
    for width, height in (320, 520), (390, 660), (740, 320), (1280, 640):
        page.set_viewport_size({"width": width, "height": height})
        for part in page.locator("#question :is(h1, figcaption:not(:empty), img, button)").all():
            expect(part).to_be_in_viewport(ratio=0.99, timeout=5000)
        assert min(each.bounding_box()["height"] for each in page.locator("#question img").all()) > 100
