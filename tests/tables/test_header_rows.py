"""Headers of several rows, as survey tools and pivot tables write them."""

import csv
from pathlib import Path

import pandas as pd
import pytest

from corrviz import read_table
from tests.tables.files import as_csv, as_workbook, doubts

INPUTS = Path(__file__).parents[1] / "inputs"
QUESTIONS = ["How old are you?", "Do you own a bike?", "Would you join?"]
PETS = [f"Which pets do you have?: {pet}" for pet in ("Cat", "Dog", "Fish")]
SAVE = pytest.mark.parametrize("save", [as_csv, lambda rows: as_workbook(data=rows)])


def rows_in(name):
    return list(csv.reader((INPUTS / name).read_text(encoding="utf-8").splitlines()))


@SAVE
@pytest.mark.parametrize("has_ids", [True, False])
def test_codes_above_questions(has_ids, save):
    rows = rows_in("three_header_rows.csv")
    table = read_table(save(rows if has_ids else rows[:2] + rows[3:]))
    assert (list(table), len(table)) == (["RecordedDate", *QUESTIONS], 60)
    assert [dtype.kind for dtype in table.dtypes] == list("MiOO")
    assert f"1 to {2 + has_ids} look like one header" in doubts(table)


def test_questions_above_nothing_but_categories():
    table = read_table(as_csv([row[2:] for row in rows_in("three_header_rows.csv")]))
    assert (list(table), len(table)) == (QUESTIONS[1:], 60)


@SAVE
@pytest.mark.parametrize("title", [[], [["Pet survey"], []]])
def test_a_question_above_its_answers(title, save):
    table = read_table(save(title + rows_in("two_level_header.csv")))
    assert list(table) == ["RespondentID", *PETS, "Age", "Would you join?"]
    assert (len(table), table["Age"][0], table[PETS[0]][0]) == (40, 62, "Cat")


@SAVE
def test_only_the_id_shows_that_the_answers_are_a_header(save):
    table = read_table(save([row[:4] + row[5:] for row in rows_in("two_level_header.csv")]))
    assert (list(table), len(table)) == (["RespondentID", *PETS, "Would you join?"], 40)


def test_a_pivot_table():
    sales = pd.DataFrame({"shop": list("abcdefgh") * 2, "price": range(16), "units": range(16)})
    pivot = sales.groupby("shop").agg(["min", "max"]).reset_index()
    table = read_table(pivot.to_csv(index=False).encode())
    assert list(table) == ["shop", "price: min", "price: max", "units: min", "units: max"]
    assert table.values.tolist() == pivot.values.tolist()


def test_units_and_types_below_the_names():
    rows = [["V1", "V2"], ["mm", "per year"], ["float", "int"], *([at, 2] for at in range(20))]
    table = read_table(as_csv(rows))
    assert (list(table), table["V1"].tolist()) == (["V1", "V2"], list(range(20)))
    assert "Line 2 looks like units" in doubts(table)


def test_values_below_a_limit_are_not_units():
    table = read_table(b"lead,zinc\n<5,<5\n<5,65+\n" + b"7,8\n" * 20)
    assert len(table) == 22


def test_an_unnamed_column_does_not_make_a_header_of_the_first_row():
    rows = [["id", "pet", ""], *([at, "cat", "old"] for at in range(20))]
    table = read_table(as_csv(rows))
    assert (list(table), len(table), doubts(table)) == (["id", "pet", "column_3"], 20, "")


def test_a_given_header_is_the_only_one():
    assert len(read_table(INPUTS / "three_header_rows.csv", header=1)) == 62


@SAVE
@pytest.mark.parametrize("columns", [slice(None), slice(1, None)])
@pytest.mark.parametrize("word", ["Response", "Respuesta"])
def test_a_row_that_only_says_response(word, columns, save):
    rows = [[cell.replace("Response", word) for cell in row] for row in rows_in("response_row.csv")]
    table = read_table(save([row[columns] for row in rows]))
    assert (list(table), len(table)) == (rows[0][columns], 80)
    assert "2 looks like units or a second header" in doubts(table)


def test_an_answer_called_response_is_data():
    assert (
        len(read_table(b"a,b\nResponse,Response\nNone,Response\nResponse,None\nNone,None\n")) == 4
    )


@pytest.mark.parametrize("columns", [slice(None), slice(0, None, 2)])
def test_comment_lines_as_wide_as_the_header(columns):
    lines = (INPUTS / "hash_header_lines.txt").read_text().splitlines()
    rows = [line.split("\t")[columns] for line in lines]
    table = read_table(as_csv(rows, "\t"))
    assert (list(table), len(table), doubts(table)) == (rows[4], 150, "")
    assert "AGE" not in table or table["AGE"].dtype.kind == "i"


def test_a_header_or_ids_that_start_with_a_hash():
    table = read_table(b"##made by a tool\n#CHROM\tPOS\tREF\n" + b"X\t5\tA\nY\t7\tC\n" * 5)
    assert (list(table), len(table)) == (["#CHROM", "POS", "REF"], 10)
    assert len(read_table(b"id,n\n#1,4\n#2,5\nA3,none yet\n" + b"#4,6\n" * 20)) == 23
    assert read_table(INPUTS / "order_lines.csv").shape[0] == len(rows_in("order_lines.csv")) - 1


@SAVE
@pytest.mark.parametrize("n_rows", [5, 400])
@pytest.mark.parametrize("between", [[[]], [[], ["# ----"], ["# By page"]], [["# By page"]]])
@pytest.mark.parametrize("second", [["page", "views"], ["page", "views", "users", "new", "time"]])
def test_tables_one_below_another(second, between, n_rows, save):
    first = [["channel", "users", "rate"], *([f"c{at}", at, 0.5] for at in range(n_rows))]
    below = [second, *([f"/p{at}", *range(len(second) - 1)] for at in range(30))]
    above = [["# Report"], ["# All users"], *first, *between]
    data = save([*above, *below, [], ["day", "n"], [1, 2], [2, 3]])
    table = read_table(data)
    assert [list(table), *table.values.tolist()] == first
    assert f"header={len(above) + 1}" in doubts(table)
    table = read_table(data, header=len(above) + 1)
    assert [list(table), *table.values.tolist()] == below


@pytest.mark.parametrize("odd", [["Ann", "NA", "x"], ["Ann", "refused", "z"], ["Ann", "", "z"]])
def test_an_empty_line_amid_the_data_starts_no_table(odd):
    rows = [[f"p{at}", at, "x"] for at in range(60)]
    assert len(read_table(as_csv([["who", "age", "group"], *rows, [], odd, *rows]))) == 121


def test_details_of_an_export_are_no_table():
    details = [
        ["Exported", "2024-01-01"],
        ["Rows", 9],
        ["Version", 2],
        ["Seed", 5],
        ["Site", 7],
        [],
    ]
    table = read_table(as_csv([*details, list("abcde"), *[[1, 2, 3, 4, 9]] * 60]))
    assert (list(table), len(table)) == (list("abcde"), 60)
