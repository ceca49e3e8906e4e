"""Events become tags, and whatever cannot be joined is reported."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from click.testing import CliRunner

from corrviz import CorrvizError, read_table
from corrviz.cli.gather import gather as gather_command
from corrviz.export.gathered import gather_files
from corrviz.tables import gather
from tests.tables.files import as_workbook, doubts

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

EVENTS = {"id": [2, 1, 2, 2], "code": ["b", "a", "a", "b"]}
OUTCOMES = {"id": [3, 2, 1], "y": [0, 1, 0]}


def joined(event_ids, outcome_ids):
    events = pd.DataFrame({"id": event_ids, "code": list("abcd")[: len(event_ids)]})
    outcomes = pd.DataFrame({"id": outcome_ids})
    return gather(events, by="id", item="code", outcomes=outcomes)


@pytest.mark.parametrize("seed", range(10))
def test_against_a_plain_loop(seed):
    random = np.random.default_rng(seed)
    ids = random.choice([None, *range(12)], 40).tolist()
    codes = random.choice([None, "10", "9", "a b", "NA", "é"], 40).tolist()
    cases = random.choice([None, *range(15)], 20).tolist()
    events = pd.DataFrame({"id": ids, "code": codes}, index=random.integers(0, 5, 40))

    def tags(case):
        pairs = zip(ids, codes, strict=True)
        return sorted({code for id, code in pairs if id == case and None not in (id, code)})

    outcomes = pd.DataFrame({"id": cases}, index=random.integers(0, 5, 20))
    table = gather(events, by="id", item="code", outcomes=outcomes)
    assert table["code"].tolist() == list(map(tags, cases))
    assert table.index.equals(outcomes.index) and list(outcomes) == ["id"]
    seen = [id for id in dict.fromkeys(ids) if id is not None]
    alone = gather(events, by="id", item="code")
    assert alone.to_dict("list") == {"id": seen, "code": list(map(tags, seen))}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_any_library_and_a_case_without_events(make):
    table = gather(make(EVENTS), by="id", item="code", outcomes=make(OUTCOMES))
    assert table.to_dict("list") == OUTCOMES | {"code": [[], ["a", "b"], ["a"]]}


def test_columns_that_describe_the_case_are_kept_and_the_others_named():
    events = pd.DataFrame(EVENTS | {"y": [1, 0, 1, 1], "day": [1, 2, 3, 4]})
    with pytest.warns(UserWarning, match="vary within a case are left out: 'day'"):
        table = gather(events, by="ID", item="code")
    assert table.to_dict("list") == {"id": [2, 1], "y": [1, 0], "code": [["a", "b"], ["a"]]}


def test_an_event_may_bring_several_items():
    events = pa.table({"id": [1, 1, 2], "code": [["b", "a"], ["c", "a"], []]})
    assert gather(events, by="id", item="code")["code"].tolist() == [["a", "b", "c"], []]


@pytest.mark.parametrize(
    ("event_ids", "outcome_ids"),
    [
        (["1", " 2"], [1, 2]),
        ([1234567890123.0, 1234567890124.0], [1234567890123, 1234567890124]),
        (["1.0", "2.0"], ["1", "2"]),
        ([2**60, 2**60 + 1], [str(2**60), str(2**60 + 1)]),
    ],
)
def test_ids_of_different_types_match_by_their_text(event_ids, outcome_ids):
    table = joined(event_ids, outcome_ids)
    assert (table["code"].tolist(), doubts(table)) == ([["a"], ["b"]], "")


@pytest.mark.parametrize(
    ("event_ids", "outcome_ids", "tags", "said"),
    [
        ([1, 9, 9], [1, 2], [["a"], []], "not among the outcomes are left out (2): '9'"),
        (["007", "12"], [7, 12], [[], ["b"]], "'007' and '7' are taken for two cases"),
        (["p-1", "P2"], ["P1", "P2"], [[], ["b"]], "'p-1' and 'P1' are taken for two cases"),
        ([1, None], [1], [["a"]], "empty 'id' are left out (1)"),
        ([1, 2], [1, 1, 2], [["a"], ["a"], ["b"]], "several rows of the outcomes: '1'"),
        ([1], [1, None], [["a"], []], "no id get no tags (1)"),
    ],
)
def test_what_does_not_join_is_reported(event_ids, outcome_ids, tags, said):
    table = joined(event_ids, outcome_ids)
    assert table["code"].tolist() == tags
    assert said in doubts(table)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"item": "cod"}, "item='cod' names no column. Did you mean 'code'"),
        ({"item": "id"}, "must differ"),
        ({"outcomes": pd.DataFrame({"key": [1]})}, "outcomes_by='id' names no column"),
        ({"outcomes": pd.DataFrame(EVENTS)}, "already have a column 'code'"),
        ({"outcomes": pd.DataFrame({"id": ["001"]})}, "such as '2', '1', and the outcomes '001'"),
        ({"outcomes": pd.DataFrame({"id": []})}, "and the outcomes none"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(CorrvizError, match=message):
        gather(pd.DataFrame(EVENTS), **{"by": "id", "item": "code"} | options)


@pytest.mark.thorough
@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("is_joined", [True, False])
def test_the_command_keeps_ids_and_codes_as_typed(format, is_joined, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "events.csv").write_text("id,code\n01,250.10\n01,250.1\n02,-1\n02,3\n,4\n")
    (tmp_path / "cases.csv").write_text("id,fee\n01,$5\n02,$7\n03,$9\n")
    command = f"events.csv --by id --item code --output out.{format}".split()
    result = CliRunner().invoke(gather_command, command + ["--outcomes", "cases.csv"] * is_joined)
    assert result.exit_code == 0, result.output
    assert "empty 'id' are left out (1)" in result.output
    table = read_table(f"out.{format}")
    tags = [["250.1", "250.10"], ["-1", "3"], []][: 2 + is_joined]
    assert table["id"].tolist() == ["01", "02", "03"][: len(tags)]
    expected = tags if format == "parquet" else [";".join(each) for each in tags]
    assert table["code"].fillna("").tolist() == expected
    assert not is_joined or table["fee"].tolist() == [5, 7, 9]


def test_fields_that_are_only_on_an_orders_first_line_are_kept():
    path = Path(__file__).parents[1] / "inputs" / "order_lines.csv"
    lines = read_table(path)
    for events in (lines, lines[::-1]):
        orders = gather(events, by="Name", item="Lineitem name")
        has_lamp = orders["Lineitem name"].map(lambda tags: "Lamp" in tags)
        rates = (orders["Financial Status"] == "refunded").groupby(has_lamp).mean()
        assert (has_lamp.sum(), rates.round(2).tolist()) == (71, [0.02, 0.63])
        assert orders.notna().all(axis=None)


@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_a_cases_own_codes_and_single_items_stay_apart(format):
    events = b"id,part,code\n1,1.1,2.1\n1,1.1,2.1\n2,1.10,2.10\n3,1.2,2.2\n"
    data = gather_files(events, by="id", item="code").with_columns(None, format=format)
    table = read_table(data)
    assert table["part"].tolist() == ["1.1", "1.10", "1.2"]
    assert ["".join(cell) for cell in table["code"]] == ["2.1", "2.10", "2.2"]


@pytest.mark.parametrize("is_joined", [True, False])
def test_outcomes_are_searched_as_numbers_and_come_back_as_given(is_joined):
    outcomes = b'id,paid,share\r\n1,"$3,857.66",33%\r\n2,$5.00,7%\r\n'
    events = b'id,paid,share,code\n1,"$3,857.66",33%,@a\n1,,,b\n2,$5.00,7%,b\n'
    cases = gather_files(events, by="id", item="code", outcomes=outcomes if is_joined else None)
    assert cases.table.iloc[0].tolist()[1:] == [3857.66, 0.33, ["@a", "b"]]
    data = cases.with_columns(pd.DataFrame({"new": [1, 0]}), format="csv")
    assert data.splitlines()[:2] == [b"id,paid,share,code,new", b'1,"$3,857.66",33%,@a;b,1']


def test_outcomes_on_another_sheet_with_the_id_under_another_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    events, people = [["id", "code"], [1, "@a"], [2, "b"]], [["who", "y"], [2, "no"], [1, "yes"]]
    Path("book.xlsx").write_bytes(as_workbook(events=events, people=people))
    command = "book.xlsx --by id --item code --output out.csv --outcomes-sheet"
    wrong = CliRunner().invoke(gather_command, [*command.split(), "people"])
    assert "outcomes_by='id' names no column" in str(wrong.exception)
    result = CliRunner().invoke(gather_command, f"{command} people --outcomes-by who".split())
    assert result.exit_code == 0, result.output
    assert Path("out.csv").read_text().split() == ["who,y,code", "2,no,b", "1,yes,'@a"]
