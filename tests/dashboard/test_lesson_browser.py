"""The lesson in Chromium, as a class meets it."""

import re

import pytest

from tests.dashboard.server import serve
from tests.dashboard.tables import customers
from tests.dashboard.test_browser import expect, go_to, press, settle, upload

pytestmark = pytest.mark.slow


def test_a_class_goes_through_the_lesson_from_a_handed_out_address(page, tmp_path):
    answers = {
        2: "They agree on 6 rows and differ on 2",
        3: "25.0%",
        4: "whose coefficient has size 0.5",
        5: "while the best XOR scores 4",
        6: "the best OR",
        7: "1,115 of 4,194,303",
        8: "of 90 rows",
    }
    with serve(tmp_path) as server:
        page.goto(f"{server}/lesson?step=2&function=majority(a,+b,+c)&parity=111")
        for step, answer in answers.items():
            expect(page).to_have_url(re.compile(rf"/lesson\?step={step}&"))
            box = page.locator(f".st-key-lesson_answer_{step}")
            expect(box.get_by_text(answer)).to_be_attached()
            settle(page)
            expect(page.locator(".js-plotly-plot:visible")).to_have_count(1)
            expect(box.get_by_text(answer)).to_be_hidden()
            box.get_by_text("Show the answer").click()
            expect(box.get_by_text(answer)).to_be_visible()
            if step < 8:
                press(page, "lesson_next")


def test_a_teachers_address_does_not_open_their_table_and_a_reload_keeps_it(server, page):
    page.goto(server)
    upload(page, "marks.csv", customers())
    go_to(page, "Lesson")
    press(page, "lesson_next")
    expect(page).to_have_url(re.compile(r"\?step=2&function=[^&]+&parity=1100$"))
    expect(page.get_by_test_id("stCode")).to_have_text(page.url)
    student = page.context.browser.new_page()
    student.goto(page.url)
    expect(student.get_by_text("What is this parity's coefficient?")).to_be_visible()
    expect(student.get_by_test_id("stSidebar")).not_to_contain_text("marks.csv")
    student.close()
    address = page.url
    page.reload()
    expect(page.get_by_test_id("stSidebar")).to_contain_text("marks.csv")
    expect(page).to_have_url(address)
    settle(page)
    press(page, "lesson_next")
    expect(page).to_have_url(re.compile("step=3"))
    page.go_back()
    expect(page.get_by_text("What is this parity's coefficient?")).to_be_visible()
