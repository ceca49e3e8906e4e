"""The dashboard in Chromium, against a server started with `corrviz app`."""

import re
from contextlib import suppress

import pandas as pd
import pytest

from corrviz.dashboard.shared import goals
from corrviz.tables.generated import diagnoses
from tests.dashboard.server import serve
from tests.dashboard.tables import (
    HOSTILE,
    as_csv,
    at_risk,
    customers,
    endless,
    experiment,
    hostile,
    uplift,
)
from tests.dashboard.visitor import PATIENCE
from tests.designs.test_capacity import machines
from tests.designs.test_compare import sales
from tests.designs.test_exposure import policies

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=PATIENCE * 1000)
pytestmark = pytest.mark.slow


def settle(page):
    """Wait until the script has run to its end."""
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def go_to(page, title):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
    expect(page.get_by_role("heading", name=title, exact=True)).to_be_visible()
    settle(page)


def upload(page, name, table):
    file = {"name": name, "mimeType": "text/csv", "buffer": as_csv(table)}
    page.locator("input[type=file]").first.set_input_files(file)
    expect(page.get_by_role("button", name="Search this table")).to_be_visible()
    settle(page)


def choose(page, key, option):
    """A list closes if the page moves under it, as when an expander opens, so it is reopened."""
    box = page.locator(f".st-key-{key}").get_by_role("combobox")
    for _ in range(20):
        box.click()
        with suppress(playwright.TimeoutError):
            return page.get_by_role("option", name=option, exact=True).click(timeout=3000)
    pytest.fail(f"{key} never offered {option!r}")


def press(page, key):
    page.locator(f".st-key-{key} button:visible").click()


def test_from_upload_through_a_stopped_search_to_the_download(server, page):
    table, hosts = endless(), set()
    page.on("request", lambda request: hosts.add(request.url.removeprefix("blob:").split("/")[2]))
    page.goto(server)
    upload(page, "wide.csv", table)

    go_to(page, "Encoding")
    expect(page.get_by_text("70 of 70")).to_be_visible()
    page.get_by_role("button", name="Search this table").click()
    choose(page, "effort", "Until proven")
    press(page, "search")
    expect(page.locator(".st-key-frames_tree .point:visible").first).to_be_visible()
    expect(page.get_by_text("Findings so far", exact=True)).to_be_visible()

    page.reload()
    expect(page.get_by_text("Findings so far", exact=True)).to_be_visible()
    press(page, "stop_search")
    expect(page.get_by_text("with the best so far")).to_be_visible()

    page.get_by_role("button", name="Read the findings").click()
    inside = table["c0"] & table["c1"]
    expect(page.locator(".st-key-headline")).to_contain_text("c0 AND c1: ")
    expect(page.locator(".st-key-headline")).to_contain_text(f"{inside.sum()} rows")

    go_to(page, "Export")
    with page.expect_download() as download:
        press(page, "download_csv")
    assert download.value.suggested_filename == "wide_features.csv"
    downloaded = pd.read_csv(download.value.path())
    assert downloaded[table.columns].equals(table)
    assert downloaded["feature_1"].tolist() == inside.tolist()
    assert hosts == {server.removeprefix("http://")}


def test_names_that_look_like_markup_appear_as_typed(server, page):
    first, second, target = HOSTILE
    page.goto(server)
    upload(page, "*a* -- b.csv", hostile())
    choose(page, "interest", f"{target} = <i>yes</i>")
    main = page.get_by_test_id("stMain")
    assert "*a* -- b.csv" in main.locator("h3").inner_text().replace("\u2060", "")
    page.get_by_role("button", name="Search this table").click()
    press(page, "search")
    page.get_by_role("button", name="Read the findings").click()
    expect(page.locator(".st-key-headline")).to_contain_text(
        f"{first} = [a](b) XOR {second}: 100% {target} = <i>yes</i> against 0% otherwise"
    )
    expect(page.locator(".st-key-truth_table")).to_contain_text(f"{first} = [a](b)")
    expect(page.locator(".st-key-truth_table")).to_contain_text(second)
    assert f"the rate of {target} = <i>yes</i>" in main.inner_text().replace("\u2060", "")


def test_a_pages_address_works_as_the_first_request(page, tmp_path):
    (tmp_path / "given.csv").write_bytes(as_csv(customers()))
    with serve(tmp_path, "given.csv") as address:
        page.goto(f"{address}/findings")
        expect(page.get_by_text("There are no findings yet")).to_be_visible()
        sidebar = page.get_by_test_id("stSidebar")
        expect(sidebar).to_contain_text("given.csv")
        expect(sidebar.get_by_role("link", name="Encoding")).to_be_visible()
        page.get_by_role("link", name="Go to Search").click()
        expect(page.get_by_text("15 conditions make")).to_be_visible()


def test_a_default_search_is_replayed_and_a_node_is_opened(server, page):
    page.goto(server)
    upload(page, "customers.csv", customers())
    page.get_by_role("button", name="Search this table").click()
    press(page, "search")
    expect(page.get_by_text(re.compile(r"Step 1 of \d+\. .*single conditions"))).to_be_visible()
    settle(page)
    label = page.locator("[class*='st-key-tree_'] .textpoint").nth(1)
    name = label.text_content()
    label.scroll_into_view_if_needed()
    box = label.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=100)
    expect(page.locator(".st-key-node")).to_contain_text(name)
    expect(page.locator(".st-key-node")).to_contain_text(re.compile(r"% there.*The best formula"))
    press(page, "play")
    expect(page.get_by_text(re.compile(r"Step ([3-9]|\d\d+) of"))).to_be_visible()
    press(page, "pause")
    expect(page.get_by_role("slider")).to_be_enabled()


# A server with one place for jobs, which gives up on a closed tab after a second.
IMPATIENT = """
import threading
from corrviz.dashboard.shared import jobs, registry
jobs._places = threading.BoundedSemaphore(1)
registry.STOP_AFTER, registry._SWEEP_EVERY = 1, 0.2
"""


def start_search(page, address, table, effort):
    page.goto(address)
    upload(page, "table.csv", table)
    page.get_by_role("button", name="Search this table").click()
    choose(page, "effort", effort)
    settle(page)
    press(page, "search")


def test_a_search_waits_its_turn_until_an_abandoned_one_expires(page, tmp_path):
    with serve(tmp_path, prelude=IMPATIENT) as address:
        start_search(page, address, endless(), "Until proven")
        expect(page.get_by_text("Findings so far", exact=True)).to_be_visible()
        second, abandoned = page.context.new_page(), page.url
        start_search(second, address, customers(), "Quick")
        expect(second.get_by_text("Waiting for another search")).to_be_visible()
        page.close()
        expect(second.get_by_text("1. plan = basic AND age > 40")).to_be_visible()
        second.goto(abandoned)
        expect(second.get_by_text("Stopped early")).to_be_visible()
        expect(second.get_by_text("1. c0 AND c1")).to_be_visible()


def test_mistakes_cost_neither_the_table_nor_the_results(server, page):
    start_search(page, server, customers(), "Quick")
    expect(page.get_by_text("Finished in")).to_be_visible()
    go_to(page, "Data")
    file = page.locator("input[type=file]").first
    file.set_input_files({"name": "empty.csv", "mimeType": "text/csv", "buffer": b""})
    expect(page.get_by_text("Your table and your choices are as they were")).to_be_visible()
    upload(page, "wrong.csv", hostile())
    expect(page.get_by_test_id("stSidebar")).to_contain_text("wrong.csv")
    go_to(page, "Search")
    expect(page.get_by_text("These results are stale")).to_be_visible()
    go_to(page, "Data")
    press(page, "go_back")
    expect(page.get_by_test_id("stSidebar")).to_contain_text("Target: left")
    go_to(page, "Export")
    expect(page.get_by_text("These results are stale")).to_have_count(0)
    page.get_by_role("tab", name="Apply to a new file").click()
    settle(page)
    page.reload()
    expect(page.get_by_text("New file, with the same column names")).to_be_visible()


def test_from_a_file_of_tags_to_the_coverage_picture_and_the_download(server, page):
    table = diagnoses()
    planted = table.attrs["planted"]
    page.goto(server)
    upload(page, "patients.csv", table)
    go_to(page, "Encoding")
    expect(page.get_by_text(re.compile("Find among its .* conditions"))).to_be_visible()
    page.get_by_role("button", name="Search this table").click()
    press(page, "search")
    page.get_by_role("button", name="Read the findings").click()
    expect(page.locator(".st-key-headline")).to_contain_text("codes has any of {")
    for code in planted:
        expect(page.locator(".st-key-coverage")).to_contain_text(code)

    go_to(page, "Export")
    with page.expect_download() as download:
        press(page, "download_csv")
    downloaded = pd.read_csv(download.value.path())
    assert downloaded["codes"].tolist() == table["codes"].tolist()
    expected = [int(any(code in planted for code in cell.split(";"))) for cell in table["codes"]]
    assert downloaded["feature_1"].tolist() == expected


def test_an_experiment_asks_for_its_control_arm_and_gets_the_right_sign(server, page):
    table = experiment()
    page.goto(server)
    upload(page, "experiment.csv", table)
    choose(page, "goal", goals.wording("treatment"))
    choose(page, "treatment", "arm")
    page.locator(".st-key-question_0").get_by_text(re.compile(r"\bA\b")).last.click()
    expect(page.get_by_test_id("stSidebar")).to_contain_text("control")
    settle(page)
    page.get_by_role("button", name="Search this table").click()
    press(page, "search")
    page.get_by_role("button", name="Read the findings").click()
    headline, gain = page.locator(".st-key-headline"), uplift(table[table["visitor"] == "new"])
    expect(headline).to_contain_text("visitor = new")
    assert gain > 0.3 and f"{100 * gain:+.1f} points" in headline.inner_text()


def test_an_analysis_is_saved_and_opened_after_a_restart(page, tmp_path):
    table, saved = customers(), tmp_path / "saved.json"
    with serve(tmp_path) as address:
        start_search(page, address, table, "Quick")
        page.get_by_role("button", name="Read the findings").click()
        headline = page.locator(".st-key-headline").inner_text()
        go_to(page, "Export")
        with page.expect_download() as download:
            press(page, "save_analysis")
        download.value.save_as(saved)
    with serve(tmp_path) as address:
        page.goto(address)
        page.locator("input[type=file]").set_input_files(saved)
        page.get_by_role("button", name="Read the findings").click()
        expect(page.locator(".st-key-headline")).to_have_text(headline)
        # Both texts are inside the folded "Its rows".
        expect(page.get_by_text("A saved analysis has no rows")).to_be_attached()
        file = {"name": "table.csv", "mimeType": "text/csv", "buffer": as_csv(table)}
        page.locator(".st-key-upload_searched input[type=file]").set_input_files(file)
        expect(page.get_by_text(f"Matching rows ({at_risk(table).sum()})")).to_be_attached()


def ask(page, address, table, goal):
    page.goto(address)
    upload(page, f"{goal}.csv", table)
    choose(page, "goal", goals.wording(goal))


def read_findings(page):
    settle(page)
    page.get_by_role("button", name="Search this table").click()
    press(page, "search")
    page.get_by_role("button", name="Read the findings").click()
    return page.locator(".st-key-headline")


def test_how_often_why_it_moved_and_whom_to_act_on(server, page):
    ask(page, server, policies(ratio=3), "exposure")
    choose(page, "exposure", "years")
    expect(read_findings(page)).to_contain_text("a AND b")

    ask(page, server, sales("rate"), "compare")
    choose(page, "compare", "year")
    expect(page.locator(".st-key-baseline")).to_be_visible()
    expect(read_findings(page)).to_contain_text("phone AND region = south")

    ask(page, server, machines(), "capacity")
    page.locator(".st-key-capacity input").fill("9")
    page.keyboard.press("Enter")
    expect(read_findings(page)).to_be_visible()
    expect(page.get_by_text(re.compile("Cross.*validated.*precision")).first).to_be_visible()
