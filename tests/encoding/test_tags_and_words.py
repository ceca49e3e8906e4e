"""Tags, words and very wide tables, against a split of each cell in plain Python."""

import io
import itertools
import json
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from corrviz import CorrvizError, FormulaClassifier, assess, col, limits, load_features, read_table
from corrviz.bits import unpack
from corrviz.encoding import encode
from corrviz.export.features import FeatureSet
from corrviz.formula import Condition, Formula

INPUTS = Path(__file__).parents[1] / "inputs"


def truths(encoded):
    rows = unpack(encoded.packed(range(len(encoded.conditions))), encoded.n_rows).tolist()
    return dict(zip(map(str, encoded.conditions), rows, strict=True))


def random_tags(seed, n_rows, n_tags):
    """Return lists in which one tag may be part of another, as t1 is of t10, or be repeated."""
    random = np.random.default_rng(seed)
    return [
        [f"t{k}" for k in random.integers(0, n_tags, random.integers(0, 6))] for _ in range(n_rows)
    ]


def naive_tags(lists):
    names = sorted({tag for tags in lists for tag in tags})
    return {f"x has {name}": [name in tags for tags in lists] for name in names}


def kind(cells):
    return encode(pd.DataFrame({"x": cells, "other": range(len(cells))})).columns[0].kind


def saved(encoded, condition):
    features = FeatureSet.from_formulas({"f": Formula("or", (condition,))}, encoded.columns)
    return load_features(features.to_json().encode())


@pytest.mark.parametrize(("n_rows", "n_tags"), [(63, 12), (64, 12), (129, 100)])
@pytest.mark.parametrize("joint", [";", " | ", ", ", " / ", "\n", None])
def test_tags_are_recognised_and_match_whole_items(joint, n_rows, n_tags):
    lists = random_tags(n_rows, n_rows, n_tags)
    table = pd.DataFrame({"x": [joint.join(tags) for tags in lists] if joint else lists})
    encoded = encode(table)
    assert truths(encoded) == naive_tags(lists)
    assert encoded.encoder.evaluate(encoded.conditions, table).tolist() == [
        *truths(encoded).values()
    ]
    assert (encoded.rare is None) == (n_tags == 12)
    assert encoded.warnings == [] and "is read as tags" in encoded.notes[0]


def test_lists_of_rows_follow_the_bits_and_are_sorted():
    lists = random_tags(0, 200, 100)
    encoded = encode(pd.DataFrame({"x": lists, "flag": [0, 1] * 100}))
    starts, rows = encoded.rare
    assert (str(encoded.conditions[0]), len(encoded.bits)) == ("flag", 1)
    assert (starts.dtype, rows.dtype) == (np.int64, np.int32)
    listed = [rows[a:b].tolist() for a, b in itertools.pairwise(starts)]
    assert listed == [np.flatnonzero(truth).tolist() for truth in naive_tags(lists).values()]
    mixed = unpack(encoded.packed([5, 0, 5]), 200).tolist()
    assert mixed == [truths(encoded)[str(encoded.conditions[at])] for at in (5, 0, 5)]


def test_lists_from_parquet_polars_and_sets_are_the_same_tags():
    lists, file = random_tags(1, 40, 8), io.BytesIO()
    pd.DataFrame({"x": [tags or None for tags in lists]}).to_parquet(file)
    tables = [read_table(file.getvalue()), pd.read_parquet(file, dtype_backend="pyarrow")]
    for table in (*tables, pl.DataFrame({"x": lists}), pd.DataFrame({"x": map(set, lists)})):
        assert truths(encode(table)) == naive_tags(lists)


def test_a_multi_select_answer_is_tags():
    table = read_table(INPUTS / "multi_select.csv")
    wanted = ["Bike" in cell.split(", ") for cell in table.travel.fillna("")]
    assert truths(encode(table[["travel"]]))["travel has Bike"] == wanted


FIRST, LAST = ["John", "Mary", "Ann Lee", "James", "Wei"], ["Smith", "James", "van Dyke", "Wu"]


@pytest.mark.parametrize(
    "cells",
    [
        [f"{last}, {first}" for last in LAST for first in FIRST],
        [
            f"{last}, Mr. {first} {n}"
            for n, (last, first) in enumerate(itertools.product(LAST, FIRST))
        ],
        [f"{n} High Street, Leeds, UK" for n in range(60)],
        [f"{n:,}" for n in range(990, 9000, 100)] + ["about 5"],
        [f"{n // 7},{n % 7}" for n in range(60)] + ["1", "2", "k.A."],
        ["Yes, often", "Yes, rarely", "No"] * 9,
        ["red;1", "red;2", "blue;1", "blue;3"] * 9,
    ],
)
def test_names_addresses_numbers_and_answers_are_neither_tags_nor_words(cells):
    assert kind(cells) == "category"


def test_a_separator_can_be_named_and_is_saved():
    encoded = encode(pd.DataFrame({"x": ["a, b/c", "c", None]}), encoding={"x": "tags:/"})
    assert truths(encoded) == {"x has a, b": [True, False, False], "x has c": [True, True, False]}
    either = Condition("x", "tags", "has", ("c", "d"))
    new = pd.DataFrame({"x": ["d / e", "cd", "c;d", None]})
    assert saved(encoded, either).transform(new, warn=False)["f"].tolist() == [1, 0, 0, 0]
    assert [str(c) for c in (either, ~either, ~encoded.conditions[1])] == [
        "x has any of {c, d}",
        "x has none of {c, d}",
        "x lacks c",
    ]


def test_features_of_lists_apply_to_the_lists_saved_as_text():
    encoded = encode(pd.DataFrame({"x": [[1, 2], [2], []]}))
    features = saved(encoded, encoded.conditions[0])
    for cells in (["2;1", "12"], ["2|1", "12"], [1, 12], [[2.0, 1.0], [12]]):
        assert features.transform(pd.DataFrame({"x": cells}), warn=False)["f"].tolist() == [1, 0]


GENRES = ["Drama", "Crime", "Science Fiction", "Children's", "War", "Docudrama", "Café"]
WRITERS = {
    "python": str,
    "numpy": lambda tags: str(np.array(tags, object)),
    "numpy scalars": lambda tags: str(list(np.array(tags))),
    "set": lambda tags: str(set(tags)),
    "json": json.dumps,
    "lower": lambda tags: "|".join(tags).lower(),
    **{mark: mark.join for mark in (";", "|", ", ", " / ", " + ")},
}


def films(write=list):
    random = np.random.default_rng(0)
    lists = [random.permutation(GENRES)[: random.integers(4)].tolist() for _ in range(120)]
    return pd.DataFrame({"x": list(map(write, lists))}), [int("Drama" in it) for it in lists]


@pytest.mark.parametrize("searched", [list, str, "|".join, ", ".join])
@pytest.mark.parametrize("writer", WRITERS)
def test_tags_are_found_however_a_later_table_writes_them(searched, writer):
    features = saved(encode(films(searched)[0]), Condition("x", "tags", "has", ("Drama",)))
    new, wanted = films(WRITERS[writer])
    assert features.transform(new, warn=False)["f"].tolist() == wanted
    assert bool(features.check(new)) == (writer == "lower")


@pytest.mark.parametrize("writer", ["python", "numpy", "numpy scalars", "set", "json"])
def test_lists_that_were_saved_to_csv_can_be_searched(writer):
    table = read_table(films(WRITERS[writer])[0].to_csv(index_label="n").encode())
    assert truths(encode(table[["x"]])) == naive_tags(films()[0].x)


def test_intervals_points_and_records_are_not_lists():
    for shape in ("[{0}, 1{0}]", "({0}.5, 2.5)", '{{"a": {0}}}', "[note {0}]"):
        assert kind([shape.format(n) for n in range(5)] * 4) == "category"


def test_a_tag_in_brackets_stays_whole_alone():
    tag = "(no genres listed)"
    encoded = encode(pd.DataFrame({"x": [*films("|".join)[0].x, tag]}))
    features = saved(encoded, Condition("x", "tags", "has", (tag,)))
    assert features.transform(pd.DataFrame({"x": [tag]}))["f"].tolist() == [1]


def test_a_column_of_other_tags_is_refused_but_a_few_new_ones_are_not():
    features = saved(encode(films()[0]), Condition("x", "tags", "has", ("Drama",)))
    for write in (lambda tags: [tag[::-1] for tag in tags], " ~ ".join):
        with pytest.raises(CorrvizError, match="Too few of the tags in column 'x'"):
            features.transform(films(write)[0])
    new = pd.DataFrame({"x": [["Western"], ["Drama"]]})
    with pytest.warns(UserWarning, match=r"1 row with a tag that was not seen before \('Western"):
        assert features.transform(new)["f"].tolist() == [0, 1]
    assert "gather the table first" in features.check(films()[0].explode("x"))[0]


def test_a_separator_that_is_part_of_a_named_tag_is_refused():
    features = saved(encode(films()[0]), Condition("x", "tags", "has", ("Science Fiction",)))
    with pytest.raises(CorrvizError, match="also part of the tag 'Science Fiction'"):
        features.transform(films(" ".join)[0])


def test_mostly_new_tags_are_expected_where_few_recurred():
    lists = pd.DataFrame({"x": random_tags(0, 400, 20_000)})
    encoded = encode(lists[:200])
    assert saved(encoded, encoded.conditions[0]).check(lists[200:]) == []


def test_a_tag_in_a_rule_is_matched_as_a_category_is():
    table, y = films()
    table["y"] = y
    (finding,) = assess(table, "y", col("x").has("WAR")).findings
    assert (str(finding.formula), finding.n_true) == (
        "x has War",
        sum("War" in it for it in table.x),
    )
    with pytest.raises(CorrvizError, match=r"no tag 'Dramma'. Did you mean 'Drama'"):
        assess(table, "y", col("x").has("Dramma"))


@pytest.mark.parametrize("dtype", [pa.string(), pa.large_string()])
def test_arrow_text_is_tags_and_words_as_plain_text_is(dtype):
    table = films("|".join)[0].assign(note=[f"it was item {n} of {n % 7}" for n in range(120)])
    assert truths(encode(table.astype(pd.ArrowDtype(dtype)))) == truths(encode(table))


def test_an_ordered_arrow_dictionary_keeps_its_order():
    table = pd.DataFrame({"x": pd.Categorical(list("mslm"), list("sml"), ordered=True)})
    arrow = pa.Table.from_pandas(table).to_pandas(types_mapper=pd.ArrowDtype)
    assert truths(encode(arrow)) == truths(encode(table))


@pytest.mark.parametrize(
    "spellings", [["café", "cafe\u0301", "CAFE\u0301"], ["İzmir", "izmir"], ["STRAẞE", "straße"]]
)
def test_a_word_is_the_same_in_every_case_and_composition(spellings):
    table = pd.DataFrame({"x": [*(f"to {word}!" for word in spellings), "to"]})
    encoded = encode(table, encoding="words")
    for word in spellings:
        features = saved(encoded, Condition("x", "words", "has", (word,)))
        assert features.transform(table)["f"].tolist() == [1] * len(spellings) + [0]


def test_too_many_tags_are_refused_before_any_condition_is_made(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CONDITIONS", 5)
    monkeypatch.setattr("corrviz.encoding.sparse.Condition", None)
    with pytest.raises(CorrvizError, match="limit of 5 conditions at column 'x'"):
        encode(films()[0])


def test_tags_that_a_file_reader_took_for_one_number_are_refused():
    encoded = encode(pd.DataFrame({"x": ["1,2,3", "2", "3,1"]}), encoding="tags")
    features, file = saved(encoded, encoded.conditions[0]), b'x,y\n"1,2",a\n3,b\n'
    with pytest.raises(CorrvizError, match="as_text=True"):
        features.transform(read_table(file))
    assert features.transform(read_table(file, as_text=True))["f"].tolist() == [1, 0]


def test_free_text_yields_the_words_that_recur():
    random = np.random.default_rng(0)
    words = ["prize", "Prizes", "WIN", "café", "Été", "don't", "call", "me", "50%", "a_b", "привет"]
    marks = [" ", ", ", "! ", "\n", " – ", "…"]
    texts = [
        "".join(random.choice(words) + random.choice(marks) for _ in range(6)) + f"once{n}"
        for n in range(80)
    ]
    encoded = encode(pd.DataFrame({"x": [*texts, None]}))
    sets = [set(re.findall(r"[^\W_]+", text.lower())) for text in [*texts, ""]]
    recurring = sorted(word for word in set().union(*sets) if not word.startswith("once"))
    assert truths(encoded) == {f'x has "{word}"': [word in s for s in sets] for word in recurring}
    assert "is read as words" in encoded.notes[0]
    features = saved(encoded, Condition("x", "words", "has", ("prize",)))
    new = pd.DataFrame({"x": ["A PRIZE!", "prizes", "surprize", None]})
    assert features.transform(new)["f"].tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("encoding", ["tags", "words"])
@pytest.mark.parametrize("cells", [[None, None], [np.nan], [""], []])
def test_a_column_of_nothing_but_blanks_has_no_items(encoding, cells):
    encoded = encode(pd.DataFrame({"x": ["a;b", "a", "b"]}), encoding=encoding)
    features = saved(encoded, ~encoded.conditions[0])
    assert features.transform(pd.DataFrame({"x": cells}), warn=False)["f"].tolist() == [1] * len(
        cells
    )


def test_tags_cannot_be_cut():
    with pytest.raises(CorrvizError, match="is read as tags"):
        encode(pd.DataFrame({"x": random_tags(0, 30, 5)}), encoding={"x": 4})


def wide_matrix(n_rows=120, n_columns=1100):
    ones = np.random.default_rng(0).random((n_rows, n_columns)) < 0.02
    ones[:, 0], ones[:, 1] = np.arange(n_rows) % 2, False
    matrix = ones.astype(np.int64)
    matrix[3, 2] = 2
    return matrix


@pytest.mark.thorough
def test_a_wide_table_gives_the_same_conditions_dense_sparse_or_in_narrow_parts():
    matrix = wide_matrix()
    dense = pd.DataFrame(matrix).add_prefix("c")
    wanted = truths(encode(dense.iloc[:, :600])) | truths(encode(dense.iloc[:, 600:]))
    as_sparse = pd.DataFrame.sparse.from_spmatrix(sparse.csc_matrix(matrix)).add_prefix("c")
    for table in (dense, as_sparse):
        encoded = encode(table)
        assert truths(encoded) == wanted
        assert {condition.column for condition in encoded.conditions[: len(encoded.bits)]} == {
            "c0",
            "c2",
        }
    assert encode(dense.iloc[:, :600]).rare is None


@pytest.mark.parametrize("convert", [sparse.csr_matrix, sparse.coo_array])
def test_estimators_take_sparse_matrices(convert):
    matrix = wide_matrix(300, 30).astype(float)
    y = matrix[:, 5:12].any(axis=1)
    options = {"max_terms": 2, "budget": 1e6}
    model, twin = (FormulaClassifier(**options).fit(X, y) for X in (convert(matrix), matrix))
    assert model.terms_ == twin.terms_ != []
    assert np.array_equal(model.predict_proba(convert(matrix)), twin.predict_proba(matrix))
    with pytest.raises(CorrvizError, match="X has 29 features"):
        model.predict(convert(matrix[:, 1:]))


@pytest.mark.thorough
def test_memory_follows_the_tags_and_not_rows_times_conditions():
    n = 40_000  # as bits, so many tags of so many rows would take 200 MB
    table = pd.DataFrame({"x": [f"t{row};t{(row + 1) % n}" for row in range(n)]})
    tracemalloc.start()
    try:
        encoded = encode(table, encoding="tags")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(encoded.conditions) == n and peak < 50e6


def test_encoding_can_be_stopped_between_columns():
    table, asked = pd.DataFrame(np.eye(9)).add_prefix("c"), itertools.count(1)
    encoded = encode(table, stop=lambda: next(asked) == 3)
    assert encoded.stopped and list(truths(encoded)) == ["c0", "c1", "c2"]
    assert len(encoded.columns) == 9 and "not reached" in encoded.warnings[0]
    assert not encode(table, stop=lambda: False).stopped


def test_a_pass_over_rare_tags_costs_their_cells_whatever_the_vocabulary():
    for n_tags in (2_000, 4_000):
        lists = [[f"t{row % n_tags}", f"u{row % 1_999}"] for row in range(20_000)]
        encoded = encode(pd.DataFrame({"x": lists}))
        assert encoded.one_pass == 2 * len(lists)
