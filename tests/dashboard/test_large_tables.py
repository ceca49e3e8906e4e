"""Folders, large files and databases. A table of over `MOST` rows counts as too large here."""

import asyncio
import io
import re
import shlex
import sys
import time

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from corrviz import col
from corrviz.cli import main
from corrviz.dashboard import launch
from corrviz.dashboard.findings import own_rules
from corrviz.dashboard.shared import access
from corrviz.dashboard.shared.workspace import stem
from corrviz.encoding import frames
from corrviz.record import Source
from tests.dashboard.server import serve
from tests.dashboard.tables import as_csv, customers

MOST, N_ROWS = 2_000, 60_000


def claims(seed=0):
    """`fraud` is "yes" in 0.1% of the rows, which come last: mostly in the north, at night."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "region": random.choice(["north", "south", "east", "west"], N_ROWS),
            "night": random.binomial(1, 0.1, N_ROWS),
            "amount": random.integers(1, 5000, N_ROWS),
        }
    )
    is_fraud = np.zeros(N_ROWS, bool)
    is_fraud[random.choice(np.flatnonzero(risky(table)), 55, replace=False)] = True
    is_fraud[random.choice(np.flatnonzero(~risky(table)), 5, replace=False)] = True
    table["fraud"] = np.where(is_fraud, "yes", "no")
    return table.sort_values("fraud", kind="stable", ignore_index=True)


def risky(table):
    return (table["region"] == "north") & (table["night"] == 1)


def write_parts(folder, table):
    folder.mkdir()
    for number, rows in enumerate(np.array_split(np.arange(len(table)), 3)):
        table.iloc[rows].to_parquet(folder / f"part-{number}.parquet", index=False)
    return folder


@pytest.fixture(autouse=True)
def small_memory(monkeypatch):
    monkeypatch.setattr(frames, "MAX_COLLECTED_ROWS", MOST)


@pytest.fixture
def folder(tmp_path):
    return write_parts(tmp_path / "claims", claims())


@pytest.fixture
def owner(visit, monkeypatch):
    monkeypatch.setattr(access, "is_owner", lambda: True)
    return visit()


def open_source(visitor, address, form="source", **fields):
    visitor.set(f"lab_{form}_address", str(address))
    for name, text in fields.items():
        visitor.at.get_by_key(f"lab_{form}_{name}").set_value(text)
    return visitor.click(f"{form}_open").settle()


def bars(visitor):
    return visitor.figure("balance")["data"][0]["x"]


@pytest.mark.slow
def test_every_page_is_right_about_a_table_that_was_sampled(owner, folder, monkeypatch):
    table = claims()
    open_source(owner, folder)
    assert "60,000 rows and 4 columns; the first 100 rows are shown" in owner.text
    assert owner.at.selectbox(key="interest").value == "fraud = yes"
    assert bars(owner) == [N_ROWS - 60, 60] and "Counted on all rows" in owner.text

    owner.open("encoding").edit("encoding_rows", {0: {"Kind": "Category"}})
    shown = owner.set("histogram_column", "night").figure("histogram")["data"][0]["x"]
    assert f"Of a random sample of {sum(shown):,} rows" in owner.text
    assert shown[1] / sum(shown) == pytest.approx(0.1, abs=0.03)  # with all the fraud, it is 0.16

    best = owner.search(max_order=2).found[0]
    assert (best.n_true, best.rate_true) == (risky(table).sum(), 55 / risky(table).sum())
    searched = f"A sample of {owner.found.sampled:,} of the 60,000 rows was searched"
    assert searched in owner.text and searched in owner.open("findings").text
    rows = owner.click("fetch").settle().table("Matching rows")
    assert "the first 1,000" in owner.text and risky(rows).all()

    owner.click("edit_finding").settle().click("rule_0_drop").settle()
    rule = owner.workspace.jobs["own_draft"].result[0]
    holds = table["night"] == 1 if rule.formula.columns == ["night"] else table.region == "north"
    assert (rule.n_true, rule.rate_true) == (holds.sum(), (table.fraud[holds] == "yes").mean())
    assert "On all 60,000 rows" in owner.click("rule_keep").settle().text

    monkeypatch.chdir(folder.parent)
    owner.open("export").settle()
    apply, *_, search, call = (it.value for it in owner.at.code)
    (folder.parent / "claims_features.json").write_text(owner.download("download_features"))
    assert CliRunner().invoke(main, shlex.split(apply)[1:]).exit_code == 0
    written = pd.read_parquet("claims_features.parquet")
    assert written["feature_1"].astype(bool).equals(risky(table)) and "rule_1" in written
    assert search.startswith("corrviz search claims/") and "scan_table('claims/')" in call

    for page in ("spectrum", "learn"):
        n_used = len(owner.workspace.rows)
        assert f"sample of {n_used:,} of the table's 60,000 rows" in owner.open(page).text
    assert (owner.workspace.rows["fraud"] == "yes").sum() < 6  # and not all 60


@pytest.mark.slow
def test_an_analysis_of_a_large_table_is_saved_opened_and_checked(owner, visit, folder, tmp_path):
    saved = open_source(owner, folder).search(max_order=2).open("export").download("save_analysis")
    later = visit().upload("upload", "claims_analysis.json", saved.encode())
    assert "of the 60,000 rows was searched" in later.open("findings").text
    assert "is not the table" in later.open("data").click("sample_spect").text
    open_source(later, folder).open("findings")
    assert not later.at.button(key="edit_finding").disabled and later.workspace.opened is None

    later.set("findings_view", "Check on a new file")
    assert "it is no check" in open_source(later, folder / "*.parquet", "check").text
    (tmp_path / "next").mkdir()
    open_source(later, write_parts(tmp_path / "next" / folder.name, new := claims(seed=1)), "check")
    assert later.table("Figures on the new file")["Rows"][0] == risky(new).sum()


@pytest.mark.slow
def test_each_kind_of_target_is_shown_as_of_all_rows(owner, folder):
    table = claims()
    open_source(owner, folder).set("target", "region").settle()
    assert bars(owner) == table["region"].value_counts().tolist()
    assert "Of a random sample of" in owner.set("target", "amount").settle().text
    owner.workspace.choices["target"] = "amount > 4990"
    assert bars(owner.settle())[1] == (table["amount"] > 4990).sum() and "Estimated" in owner.text
    owner.workspace.choices["target"] = "amont > 4990"
    assert "amount" in owner.settle().at.error[0].value


@pytest.mark.thorough
def test_a_small_folder_is_a_table_like_any_other(owner, tmp_path):
    table = customers()
    for number, rows in enumerate((table[:200], table[200:])):
        (tmp_path / f"part {number}.csv").write_bytes(as_csv(rows, sep=";"))
    open_source(owner, tmp_path / "part *.csv")
    assert bars(owner) == table["left"].value_counts().tolist() and "sample of" not in owner.text
    owner.set("target", "plan").set("read_charset", "UTF-8").settle()
    assert owner.workspace.source.read_options and owner.workspace.target == "plan"
    owner.set("target", "left").search(max_order=2).open("export")
    written = pd.read_csv(io.BytesIO(owner.download("download_csv")), dtype=str)
    assert written["code"].tolist() == table["code"].tolist() and "feature_1" in written


def test_a_folders_column_is_not_taken_for_the_target(owner, tmp_path):
    claims()[-500:].to_parquet(tmp_path / "claims", partition_cols=["region"], index=False)
    workspace = open_source(owner, tmp_path / "claims").workspace
    assert (workspace.columns[-1], workspace.target) == ("region", "fraud")


@pytest.mark.slow
def test_the_sql_of_a_small_table_suits_its_database(owner, database):
    database.owner.execute(
        'CREATE SCHEMA page; CREATE TABLE page."Few claims" AS SELECT region, night, amount, '
        "CASE WHEN amount > 4000 THEN 'yes' ELSE fraud END AS large FROM page_claims LIMIT 900"
    )
    open_source(owner, database.url, table='page."Few claims"').search(max_order=1)
    own_rules.keep(owner.workspace, "dear", col("amount") > 100, None)
    query = owner.open("export").download("download_sql")
    assert '"amount" > 100' in query and " ~ " not in query
    rows = pd.DataFrame(database.owner.execute(query).fetchall())
    assert rows.to_numpy().tolist() == (
        owner.found.features.transform(table := owner.workspace.table)
        .assign(dear=table["amount"] > 100)
        .to_numpy(int)
        .tolist()
    )
    assert "Few claims&#34; of postgresql://" in owner.download("download_report")


def test_a_file_too_large_for_memory_is_scanned_unasked(visit, tmp_path, monkeypatch):
    (path := tmp_path / "claims.csv").write_bytes(as_csv(claims()))
    monkeypatch.setattr(launch, "current", launch.Launch(str(path)))
    monkeypatch.setattr("corrviz.tables.scan._SURE_TO_FIT", 0)
    monkeypatch.setattr("corrviz.tables.scan.memory_bytes", lambda: 100_000)
    visitor = visit().settle()
    assert len(visitor.workspace.table) <= MOST and bars(visitor) == [N_ROWS - 60, 60]
    # What the command line named is all that a visitor without the key can open.
    assert "Only whoever started this dashboard" in visitor.text
    assert not [it for it in visitor.at.text_input if "source" in it.key]


@pytest.mark.thorough
def test_a_source_that_fails_costs_nothing(owner, folder, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ibis", None)  # so that no database is reached
    owner.load(customers(), "plan")
    claims().drop(columns="night").to_parquet(folder / "part-3.parquet")
    (damaged := write_parts(tmp_path / "damaged", claims()) / "part-1.parquet").write_bytes(b"PAR1")
    for address, said in [
        (folder, "part-3.parquet.*no column 'night'"),
        (damaged.parent, "part-1.parquet"),
        (tmp_path / "none*.csv", "matches no file"),
        (tmp_path / "none.csv", "No such file"),
        ("postgres://me:hunter2@db/shop", r"pip install .corrviz\[postgres"),
        ("me:hunter2@db", "No such file"),
    ]:
        assert re.search(said, open_source(owner, address).text) and owner.at.error
        assert "hunter2" not in owner.sent
        assert (owner.workspace.source.name, owner.workspace.target) == ("table.csv", "plan")


def test_a_password_is_forgotten_when_the_address_changes(owner):
    owner.set("lab_source_address", "postgres://me@one/shop").set("lab_source_password", "hunter2")
    assert owner.set("lab_source_table", "t").at.get_by_key("lab_source_password").value
    owner.set("lab_source_address", "postgres://me@other/shop")
    assert not owner.at.get_by_key("lab_source_password").value


@pytest.mark.parametrize(
    ("name", "reading", "expected"),
    [
        ("sales.2024.csv.gz", {}, "sales.2024"),
        ("sales/", {}, "sales"),
        ("sales/*/part-*.csv", {}, "sales"),
        ("*.csv", {}, "csv"),
        ("postgres://me@db:5432/shop?sslmode=require", {"query": "SELECT 1"}, "shop"),
        ("postgres://me@db:5432", {"query": "SELECT 1"}, "db"),
        ("postgres://me@db/shop", {"table": 'sales."New orders"'}, "New_orders"),
    ],
)
def test_a_download_is_named_after_its_table(name, reading, expected):
    assert stem(Source(name, None, reading)) == expected


@pytest.fixture(scope="module")
def database(postgres):
    with postgres.owner.cursor() as cursor:
        cursor.execute("CREATE TABLE page_claims (region text, night int, amount int, fraud text)")
        with cursor.copy("COPY page_claims FROM STDIN (FORMAT csv, HEADER)") as rows:
            rows.write(as_csv(claims()))
    return postgres


@pytest.mark.slow
@pytest.mark.parametrize("is_pasted", [True, False])
def test_a_password_is_used_and_shown_nowhere(owner, database, is_pasted, caplog):
    bare = f"postgresql://{database.user}@127.0.0.1:{database.port}/postgres"
    open_source(owner, bare.replace("@", ":s3cr3t-typo@"), table="page_claims")
    assert "authentication failed" in owner.text
    seen = [owner.sent]
    if is_pasted:
        open_source(owner, database.url)
    else:
        open_source(
            owner, bare, table="", query="SELECT * FROM page_claims", password=database.password
        )
        assert owner.at.text_input(key="lab_source_password").proto.type == 1  # which is masked
    assert bars(owner) == [N_ROWS - 60, 60]
    seen += [owner.sent] * is_pasted  # else the masked field holds what was typed in it
    assert owner.search(max_order=2).found[0].n_true == risky(claims()).sum()
    seen += [owner.open(page).sent for page in ("encoding", "search", "findings", "export")]
    assert "PGPASSWORD" in owner.text and f"@127.0.0.1:{database.port}" in owner.text
    seen += [str(owner.download(it.key)) for it in owner.at.download_button]
    seen += [owner.workspace.source.stem, repr(owner.workspace.source), caplog.text]
    assert not [text for text in seen if "s3cr3t" in text]
    # The findings are still shown, but hold no connection.
    others = (
        "SELECT 1 FROM pg_stat_activity WHERE usename = 'reader' AND query LIKE '%page_claims%'"
    )
    assert not database.owner.execute(others).fetchall()


@pytest.mark.slow
def test_a_query_is_stopped_or_loses_its_connection_and_nothing_is_lost(
    visit, database, monkeypatch
):
    reading = {"query": "SELECT * FROM page_claims"}
    monkeypatch.setattr(launch, "current", launch.Launch(database.url, reading))
    visitor = visit().settle().search(max_order=2)
    before, owner = visitor.found, database.owner
    slow = "FROM pg_stat_activity WHERE usename = 'reader' AND wait_event = 'PgSleep'"

    def start_slow_search():
        visitor.open("search").click("search")
        while not owner.execute(f"SELECT {slow}").fetchall():
            assert visitor.workspace.jobs["search"].running
            time.sleep(0.05)
        time.sleep(0.3)  # for the first report
        assert "Drawing a sample" in visitor.run().at.get("progress")[0].proto.text

    owner.execute("ALTER TABLE page_claims RENAME TO page_rows")
    try:
        owner.execute("CREATE VIEW page_claims AS SELECT r.* FROM page_rows r, pg_sleep(600)")
        start_slow_search()
        visitor.click("stop_search").finish("search")
        assert "Stopped before" in visitor.text and not visitor.at.error
        assert not owner.execute(f"SELECT {slow}").fetchall()
        start_slow_search()
        owner.execute(f"SELECT pg_terminate_backend(pid) {slow}")
        assert "connection was lost" in visitor.finish("search").text
        assert str(before[0].formula) in visitor.text
    finally:
        owner.execute(f"SELECT pg_terminate_backend(pid) {slow}")
        owner.execute("DROP VIEW page_claims; ALTER TABLE page_rows RENAME TO page_claims")
    assert visitor.search().found[0].n_true == before[0].n_true


def test_the_key_gives_a_cookie_each_time_and_a_ticket_only_once(monkeypatch):
    def cookies(given):
        sent = []

        async def send(message):
            sent.extend(it for name, it in message.get("headers", ()) if name == b"set-cookie")

        async def dashboard(*_):
            pass

        request = {"type": "http", "query_string": f"key={given}".encode()}
        asyncio.run(access.key_for_cookie(dashboard)(request, None, send))
        return [cookie.decode().split(";")[0].partition("=")[2] for cookie in sent]

    assert cookies("") == cookies("right") == []  # as under `streamlit run`, which makes no key
    monkeypatch.setattr(launch, "current", launch.Launch(key="right"))
    ticket = launch.current.new_ticket()
    tried = [cookies(it) for it in ("right", "right", ticket, ticket, "wrong", "r%C3%ADght", "")]
    assert tried == [["right"]] * 3 + [[]] * 4


def test_only_the_browser_that_was_given_the_key_may_open_paths(browser, tmp_path):
    folder = write_parts(tmp_path / "claims", claims())
    with serve(tmp_path) as address:
        page, other = (browser.new_context().new_page() for _ in range(2))
        while not (printed := re.search(r"http\S+key=\S+", (tmp_path / "server.log").read_text())):
            time.sleep(0.1)
        page.set_default_timeout(60_000)
        page.goto(printed[0])
        page.get_by_text("Open a folder, a large file or a database").click()
        page.get_by_label("A path or a pattern").fill(str(folder))
        page.get_by_role("button", name=re.compile("Open$")).click()
        page.get_by_text("60,000 rows and 4 columns").wait_for()
        assert "key=" not in page.url and page.url.startswith(address)

        other.goto(f"{page.url}&key=wrong")  # the address that is passed on shows only the table
        other.get_by_text("60,000 rows and 4 columns").wait_for()
        other.get_by_text("Samples, folders, large files and databases").click()
        other.get_by_role("tab", name="A path or a database").click()
        other.get_by_text("Only whoever started this dashboard").wait_for()
        assert not other.get_by_label("A path or a pattern").count()
