from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import corrviz
from corrviz.record import Choices, Source
from tests.dashboard.conftest import browser, page  # noqa: F401

SCRIPT = "</script><script>window.ran = 1</script>"
IMAGE = '<img src=x onerror="window.ran = 1">'
TARGET = "{{ 6 * 7 }} <i>&amp;"


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 2, (300, 3)), columns=[SCRIPT, "$x$ <b>", "<!-- c"])
    table["kind"] = rng.choice([IMAGE, "b", "c"], 300)
    table["who"] = [f"person-{number}" for number in range(300)]
    table[TARGET] = table[SCRIPT] ^ table["$x$ <b>"] ^ (table["kind"] == IMAGE)
    return table


def test_the_report_draws_offline_and_shows_names_as_typed(table, page, tmp_path):  # noqa: F811
    found = corrviz.discover(table, TARGET, max_order=3, top=2, holdout=0.3, bootstrap=2)
    path = tmp_path / "report.html"
    path.write_text(replace(found, source=Source("<u>.csv")).report(), encoding="utf-8")
    requests, errors = [], []
    page.context.set_offline(True)
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.goto(path.as_uri())
    page.wait_for_selector(".plot:last-of-type .main-svg")
    assert page.locator("#finding-1 .js-plotly-plot").count() == 1  # the others are folded away
    for fold in page.locator(".finding summary").all():
        fold.click()
    page.locator(".plot:not(.js-plotly-plot)").first.wait_for(state="detached")

    assert page.locator(".plot.js-plotly-plot").count() == page.locator(".plot").count() >= 4
    assert (requests, errors, page.evaluate("window.ran")) == ([path.as_uri()], [], None)
    assert page.inner_text("h1") == f"What goes with {TARGET}"
    first = found.findings[0]
    assert {SCRIPT, "kind"} <= set(first.formula.columns)
    assert page.locator("td.rule").first.inner_text() == str(first.formula)
    ticks = page.locator("#finding-1 svg text").all_text_contents()
    assert any("$x$ <b>" in tick for tick in ticks)
    for words in ("<u>.csv", "Confirmed on rows", "came back", "--holdout 0.3", "who: "):
        assert words in page.inner_text("body")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("target", "options", "words"),
    [
        ("amount", {}, "mean amount"),
        ("kind", {}, "<th>Class</th>"),
        (TARGET, {"selection": "all", "top": 60}, "The leading 10 findings"),
    ],
)
def test_every_finding_is_listed_and_no_row_of_the_table(table, target, options, words):
    table = table.assign(amount=np.arange(300) % 7 + 5 * table[SCRIPT])
    found = corrviz.discover(table, target, max_order=2, **options)
    html = found.report()
    assert words in html
    assert html.count('<td class="rule">') == len(found.findings) > 0
    assert "person-" not in html


def test_findings_and_own_rules_go_by_the_users_names(table):
    found = corrviz.discover(table, TARGET, max_order=1, top=1)
    renamed = replace(found, findings=(replace(found[0], name="at <risk>"),))
    own = corrviz.assess(table, TARGET, {"my_rule": corrviz.col("kind") == "b"})
    html = replace(renamed, choices=Choices(own=own)).report()
    assert html.count("<bdi>at &lt;risk&gt;</bdi>") == 2 and "<bdi>my_rule</bdi>" in html
    assert "feature_1" not in html
