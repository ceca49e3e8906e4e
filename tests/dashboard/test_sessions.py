import pytest

from corrviz.dashboard.shared import jobs
from tests.dashboard.tables import HOSTILE, as_csv, customers, hostile
from tests.dashboard.test_search_page import under_way


@pytest.mark.parametrize("page", ["encoding", "search", "findings", "export"])
def test_a_page_opened_too_early_says_what_to_do_next(visitor, page):
    assert visitor.open(page).at.info
    assert [link.value for link in visitor.at.page_link] == ["Go to Data"]
    if page in ("findings", "export"):
        visitor.load(customers(), "left")
        assert [link.value for link in visitor.at.page_link] == ["Go to Search"]


def test_choices_and_results_survive_a_page_switch_and_a_reload(visit):
    first = visit().load(customers(), "left").open("search").set("max_order", 2)
    ranked = first.click("search").finish("search").open("findings").table("ranked")
    for visitor in (first, visit(first.at.query_params["id"])):
        assert visitor.open("search").at.selectbox(key="max_order").value == 2
        assert visitor.open("findings").table("ranked").equals(ranked)


def test_a_reload_finds_a_running_search(visit):
    first = under_way(visit(), selection="distinct")
    again = visit(first.at.query_params["id"]).open("search")
    assert again.click("stop_search").finish("search").found.stopped


def test_a_made_up_id_opens_nothing_and_is_replaced(visit):
    visit().load(customers(), "left")
    stranger = visit("1234")
    assert stranger.workspace.source is None
    assert len(stranger.at.query_params["id"]) >= 22  # 128 random bits


def test_two_users_neither_see_nor_disturb_each_other(visit):
    slow = under_way(visit(), selection="distinct")
    quick = visit()
    assert quick.workspace.source is None and not quick.workspace.jobs
    quick.load(customers(), "left").search().open("findings")
    assert quick.table("ranked")["Finding"][0] == "plan = basic AND age > 40"
    assert not quick.found.stopped

    assert slow.workspace.jobs["search"].running
    slow.run().click("stop_search").finish("search").open("findings")
    assert slow.table("ranked")["Finding"][0] == "c0 AND c1"
    assert "plan" not in slow.text


def test_changing_the_data_or_encoding_marks_results_stale(visitor):
    visitor.load(customers(), "left").search()

    def stale():
        (verdict,) = {
            "stale" in visitor.open(page).text for page in ("search", "findings", "export")
        }
        return verdict

    assert not stale()
    visitor.open("encoding").set("encoding_default", "paper")
    assert stale()
    visitor.open("encoding").set("encoding_default", "auto")
    assert not stale()
    visitor.open("data").set("interest", "left = no")
    assert stale()
    visitor.open("data").upload("upload", "other.csv", as_csv(hostile()))
    assert stale()
    # The old findings still belong to the old table.
    assert "plan" in visitor.open("findings").table("Matching rows")
    assert b"plan" in visitor.open("export").download("download_csv")
    visitor.search()
    assert not stale()


def test_the_compile_is_shown_as_such(visitor, monkeypatch):
    monkeypatch.setattr(jobs, "compiling", lambda: True)
    assert "happens once" in visitor.run().at.sidebar.caption[0].value


def test_names_that_look_like_markup_reach_tables_and_figures_as_text(visitor):
    first, second, target = HOSTILE
    visitor.upload("upload", "*a*.csv", as_csv(hostile())).set("interest", f"{target} = <i>yes</i>")
    assert set(visitor.table("Preview").columns) == set(HOSTILE)
    assert "&lt;i&gt;yes&lt;/i&gt;" in visitor.figure("balance")["layout"]["yaxis"]["ticktext"]
    assert visitor.open("encoding").table("encoding_rows")["Column"].tolist() == [first, second]
    visitor.search()
    assert "<b>bold" not in str(visitor.figure("tree_1_None"))
    visitor.open("findings")
    assert visitor.table("ranked")["Finding"][0] == f"{first} = [a](b) XOR {second}"
    for key in ("contributions", "truth_table", "scores", "overlap"):
        figure = str(visitor.figure(key))
        assert "&lt;b&gt;bold" in figure and "<b>bold" not in figure and "$x$" not in figure
