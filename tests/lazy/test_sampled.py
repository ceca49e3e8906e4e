"""What holds of a sampled table on any engine, tried on DuckDB."""

import json
import re

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import corrviz
from corrviz import CorrvizError, assess, col, discover, plots
from corrviz.encoding import frames
from corrviz.lazy import LazyTable
from corrviz.sampled import cells
from tests.lazy.tables import SUMS, assert_same, simple

QUICK = {"budget": 1e7, "n_jobs": 1}
TABLE = simple(8000)[["a", "b", "size", "kind", "y"]]
RULES = {"raised": (col("a") == 1) & (col("size") > 5), "other": col("kind") == "p"}


def rates_in(value, name=""):
    """Yield every number of a saved analysis whose name says that it is a rate."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from rates_in(each, key) if key != "bands" else ()  # which are of one class each
    elif isinstance(value, list):
        for each in value:  # the replay's rates are a share of the rows, then that of each side
            yield from rates_in(each[1:], "rate") if name == "rates" else rates_in(each, name)
    elif isinstance(value, float) and re.search("rate|overall|expected|adjusted$", name):
        yield from [value] * (name != "p_adjusted")


@pytest.mark.slow
def test_no_rate_of_the_sample_is_shown():
    # Half of the sample is of the class, but no part of the table has it in a tenth of its rows.
    table = simple(100_000)[TABLE.columns].query("y == 0 or index % 5 == 0")
    found = discover(duckdb.from_df(table), "y", sample_size=3000, **QUICK)
    assert {it.kind for it in found} >= {"combination", "column"}
    rates = list(rates_in(json.loads(found.to_json())))
    assert len(rates) > 30 and max(rates) < 0.1
    assert found.to_frame()[["rate_true", "rate_false"]].max(axis=None) < 0.1
    report = re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", found.report(), flags=re.DOTALL)
    recalls = {f"{it.recall:.0%}" for it in found}
    for text in (repr(found), report):
        assert "3,000" not in text and f"{found.sampled:,} searched" in text
        assert set(re.findall(r"(?<![\d.])\d\d+(?:\.\d+)?%", text)) <= {"95%", *recalls}
    expected = assess(table, "y", found)
    for draw in (plots.two_by_two, plots.truth_table, plots.contributions):
        mine, theirs = (draw(it).to_json() for it in (found, expected))
        assert re.findall(r"[\d.]+%", mine) == re.findall(r"[\d.]+%", theirs) != []


def test_a_file_sorted_by_its_target_shows_every_class():
    table = TABLE.assign(y=TABLE.y.map({0: "no", 1: "yes"})).sort_values("y")
    found = discover(duckdb.from_df(table), "y", sample_size=2000, top=1, **QUICK)
    assert set(found[0].formula.columns) == {"a", "size"}
    assert_same(found, assess(table, "y", found))


def test_columns_that_are_grouped_by_give_what_tests_in_the_engine_give(monkeypatch):
    table = TABLE.assign(kind=TABLE.kind.where(TABLE.index % 7 > 0).replace("q", " p"))
    grouped = assess(duckdb.from_df(table), "y", RULES, sample_size=500)
    monkeypatch.setattr(cells, "_FEW_GROUPS", 0)
    tested = assess(duckdb.from_df(table), "y", RULES, sample_size=500)
    for found in (grouped, tested):
        assert_same(found, assess(table, "y", RULES), (*SUMS, "p_adjusted"))


def coded(n=12_000):
    """Return columns whose conditions are derived, with where each raises the target."""
    random = np.random.default_rng(0)
    codes = random.choice(
        [f"{a}{b}.{c}" for a in "EK" for b in (10, 11, 12) for c in "0129"], (n, 2)
    )
    sent = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 7e7, n), "s")
    has_e11 = np.char.startswith(codes, "E11").any(axis=1)
    has_tag = (codes == "K10.1").any(axis=1)
    return {
        "list": ({"dx": codes.tolist()}, has_tag, "dx has K10.1"),
        "text": ({"dx": list(map(";".join, codes))}, has_tag, "dx has K10.1"),
        "family": ({"dx": codes.tolist()}, has_e11, "has E11*"),
        "pool": ({"dx1": codes[:, 0], "dx2": codes[:, 1]}, has_tag, "dx has K10.1"),
        "weekday": ({"sent": sent}, sent.day_of_week == 2, "weekday of sent = Wed"),
        "ISO text": ({"sent": sent.astype(str)}, sent.hour > 17, "hour of sent > 17"),
    }


@pytest.mark.slow
@pytest.mark.parametrize("case", coded(10))
def test_tags_and_derived_conditions_are_found_and_counted(case, lazily):
    columns, raised, text = coded()[case]
    y = np.random.default_rng(1).random(len(raised)) < 0.03 + 0.25 * raised
    table = pa.table(columns | {"y": y})
    pool = {"pool": {"dx": list(columns)}} if case == "pool" else {}
    found = discover(lazily(table), "y", sample_size=3000, top=1, **pool, **QUICK)
    assert text in str(found[0].formula) and found[0].n_true == raised.sum()
    assert found[0].rate_true == pytest.approx(y[raised].mean()) and found[0].significant


@pytest.mark.parametrize("id", ["'c' || n", "md5(n::TEXT)::UUID", "n"])
def test_groups_may_be_too_many_to_list(monkeypatch, id):
    monkeypatch.setattr("corrviz.export.lazy._MOST_LISTED", 1000)
    monkeypatch.setattr(cells, "_MOST_CELLS", 1000)
    table = TABLE.assign(n=TABLE.index // 2)
    native = duckdb.from_df(table).project(f"y, size, CASE WHEN n > 4 THEN {id} END AS id")
    found = discover(native, "y", groups="id", sample_size=2000, top=1, **QUICK)
    assert not any("estimates" in it for it in found.warnings) and found.n_rows == len(table) - 10


def test_a_date_of_infinity_is_refused_by_its_column():
    native = duckdb.from_df(TABLE).project("y, 'infinity'::DATE AS until")
    with pytest.raises(CorrvizError, match="outside the years 1 to 9999 in the column 'until'"):
        discover(native, "y", sample_size=2000)


def test_a_condition_on_time_spans_is_counted(monkeypatch):
    monkeypatch.setattr("corrviz.export.lazy._MOST_LISTED", 2)
    native = duckdb.from_df(TABLE).project("y, INTERVAL (size) DAY AS wait")
    [found] = discover(native, "y", sample_size=2000, top=1, **QUICK)
    assert (str(found.formula), found.n_true) == ("wait > 5 days", (TABLE["size"] > 5).sum())


@pytest.mark.parametrize("sample_size", [1500, 4000])  # the segment is sampled, or fetched
def test_a_search_within_a_segment(sample_size):
    native, inside = duckdb.from_df(TABLE), col("a") == 1
    found = discover(native, "y", within=inside, sample_size=sample_size, top=1, **QUICK)
    assert found.n_rows == TABLE.a.sum() and found.is_sampled == (sample_size < found.n_rows)
    assert str(found[0].formula) == "size > 5"
    assert found[0].n_true == (TABLE.a & (TABLE["size"] > 5)).sum()
    assert_same(assess(native, "y", found, sample_size=1500), assess(TABLE, "y", found))


@pytest.mark.parametrize(
    "change",
    [
        "INSERT INTO t FROM t LIMIT 3",
        "DELETE FROM t WHERE rowid = 7",
        "UPDATE t SET y = 1 - y WHERE rowid = 7",
        "UPDATE t SET kind = 'p' WHERE kind = 'q'",
    ],
)
def test_a_table_that_changes_between_the_queries_is_refused(change, monkeypatch):
    connection, run = duckdb.connect(), LazyTable._run
    connection.from_df(TABLE).to_table("t")

    def run_and_change(table, frame):
        rows = run(table, frame)
        if "uniform" in rows.column_names:  # the sample
            connection.execute(change)
        return rows

    monkeypatch.setattr(LazyTable, "_run", run_and_change)
    with pytest.raises(CorrvizError, match="changed while it was being read"):
        assess(connection.table("t"), "y", RULES, sample_size=2000)


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("y", {"weights": np.ones(len(TABLE))}, "weights.* cannot be given row by row"),
        ("y", {"weights": "kind"}, "weights.* column 'kind' has the type String"),
        ("y", {"top": 201}, "top.* can be 200 at most"),
        ("y", {"treatment": "a", "compare": "b"}, "cannot be used together"),
        ("why", {}, "no target column 'why'"),
        ("blank", {}, "'blank' is empty in every row"),
        ("same", {}, "'same'"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(target, options, message):
    native = duckdb.from_df(TABLE).project("*, NULL::INTEGER AS blank, 1 AS same")
    with pytest.raises(CorrvizError, match=message):
        discover(native, target, sample_size=500, **options)


def test_what_needs_rows_says_that_there_are_none():
    found = assess(native := duckdb.from_df(TABLE), "y", RULES, sample_size=500)
    assert found.table is None
    for ask in (lambda: found.rows, lambda: found.with_table(native)):
        with pytest.raises(CorrvizError, match="sample"):
            ask()


def test_transform_reads_nothing_more_until_it_is_asked():
    connection = duckdb.connect()
    connection.from_df(TABLE).to_table("t")
    features = assess(TABLE, "y", RULES).features
    lazy = features.transform(connection.table("t"), keep="size")
    connection.execute("UPDATE t SET size = 9")
    expected = features.transform(TABLE.assign(size=9), keep="size")
    pd.testing.assert_frame_equal(lazy.df(), expected)


USES = {
    "classifier": lambda X: (
        corrviz.FormulaClassifier(max_terms=1, budget=1e5).fit(X, TABLE.y).predict_proba(X)
    ),
    "transformer": lambda X: corrviz.CorrelationFeatures(budget=1e5).fit(X, TABLE.y).transform(X),
    "gather": lambda X: corrviz.gather(X, by="size", item="kind").map(str),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("use", USES)
def test_what_works_in_memory_fetches_a_small_table_and_refuses_a_large_one(use, monkeypatch):
    inputs = TABLE.drop(columns="y")
    assert np.array_equal(USES[use](duckdb.from_df(inputs)), USES[use](inputs))
    monkeypatch.setattr(frames, "MAX_COLLECTED_ROWS", 1000)
    with pytest.raises(CorrvizError, match="a lazy one of over 1,000 rows is not fetched"):
        USES[use](duckdb.from_df(inputs))


def test_files_are_sampled_alike_whatever_the_threads_and_the_columns_names(tmp_path):
    for name in ("size", "file_index"):  # the second hides a column of DuckDB's own
        table = TABLE.rename(columns={"size": name})
        for at in range(2):
            table[at::2].to_parquet(tmp_path / f"{at}.parquet", index=False, row_group_size=500)
        lazy = LazyTable(corrviz.scan_table(tmp_path))
        assert lazy.collect().column_names == list(table.columns)
        native = lazy.engine.with_uniform(lazy.frame.to_native(), "u", 0)
        first, again = (np.sort(lazy.engine.fetch(native)["u"]) for _ in range(2))
        assert np.array_equal(first, again) and len(set(first)) == len(table)
        assert ("WINDOW" in native.explain().upper()) == (name == "file_index")


@pytest.mark.slow
@pytest.mark.parametrize("is_numeric", [False, True])
def test_false_alarms_are_rare_on_a_file_sorted_by_its_target(is_numeric):
    n, n_alarms = 20_000, 0
    for seed in range(40):
        random = np.random.default_rng(seed)
        y = random.lognormal(size=n) if is_numeric else random.random(n) < 0.02
        inputs = {name: random.random(n) < 0.3 for name in "abc"} | {
            "x": random.integers(9, size=n)
        }
        native = duckdb.from_arrow(pa.table(inputs | {"y": np.sort(y)}))
        found = discover(native, "y", sample_size=1000, random_state=seed, **QUICK)
        assert found.is_sampled and len(found)
        n_alarms += any(it.significant for it in found)
    assert n_alarms <= 2


@pytest.mark.parametrize("cell", ["{'a': n}", "MAP {'a': n}", "[n::DOUBLE]", "encode(n::TEXT)"])
def test_sql_is_refused_for_cells_that_the_engine_spells_otherwise(cell, tmp_path):
    rows = f"SELECT {cell} AS x, n = 1 AS y FROM (SELECT range % 3 + 1 AS n FROM range(300))"
    duckdb.sql(rows).write_parquet(str(tmp_path / "t.parquet"))
    table = corrviz.scan_table(tmp_path / "t.parquet")
    features = corrviz.discover(table, "y", encoding="categories", top=1).features
    with pytest.raises(corrviz.CorrvizError, match="SQL cannot test column 'x'"):
        features.to_sql("t")
