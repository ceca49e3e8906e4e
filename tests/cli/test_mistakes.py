"""A user's mistake exits 2 with a short message, and leaves the folder as it was."""

import socket
from pathlib import Path

import pytest

SEARCH = "search customers.csv --target churn"
FILES = {
    "empty.csv": "",
    "headers.csv": "a,churn\n",
    "one_value.csv": "a,churn\n1,yes\n2,yes\n3,yes\n",
    "constant.csv": "a,churn\n1,yes\n1,no\n1,yes\n",
    "ragged.csv": "a,churn\n1,yes\n2,no\n3,no,4\n5,no\n",
    "done.csv": "a,feature_2,churn\n1,0,yes\n2,1,no\n3,1,no\n",
    "words.csv": "age,plan\nold,basic\n",
    "newer.json": '{"format": "corrviz-features", "version": 99}',
    "old.json": '{"format": "corrviz-features", "version": 1, "features": [{"name": "plan", '
    '"formula": {"type": "or", "conditions": '
    '[{"column": "age", "kind": "number", "test": ">", "values": [40]}]}}]}',
    "out.csv": "an earlier result",
}


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.fixture
def refused(run, customers):
    for name, text in FILES.items():
        Path(name).write_text(text)

    def check(command, message):
        before = contents()
        result = run(*command.split(), status=2)
        assert message in result.stderr
        assert len(result.stderr) < 500
        assert result.stdout == ""
        assert contents() == before

    return check


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("search nowhere.csv --target churn", "nowhere.csv"),
        ("search . --target churn", "is an input"),
        ("search empty.csv --target churn", "is empty"),
        ("search headers.csv --target churn", "no rows"),
        ("search ragged.csv --target churn", "line 4"),
        ("search customers.csv", "--target. Choose from 'age', 'plan'"),
        ("search customers.csv --target chrun", "Did you mean 'churn'"),
        (f"{SEARCH} --positive yess", "Did you mean 'yes'"),
        ("search one_value.csv --target churn", "only one value"),
        ("search constant.csv --target churn", "constant"),
        ("search --target churn", "Give either a FILE"),
        ("search --sample spekt", "Did you mean 'spect'"),
        (f"{SEARCH} --types or,nand", "--types cannot hold 'nand'"),
        (f"{SEARCH} --top 0", "--top must be"),
        (f"{SEARCH} --top many", "--top must be a whole number from 1 to 100,000, not 'many'"),
        (f"{SEARCH} --max-order 0", "--max-order must be"),
        (f"{SEARCH} --budget lots", "--budget must be a number of operations, auto or none"),
        (f"{SEARCH} --holdout nan", "--holdout must be"),
        (f"{SEARCH} --score balance", "Did you mean 'balanced'"),
        (
            f"{SEARCH} --engine paper --negation",
            "cannot honour --negation. Leave it out, or use --engine auto",
        ),
        (f"{SEARCH} --encoding age=quantile", "Did you mean 'quantiles'"),
        (f"{SEARCH} --encoding aeg=best", "'aeg'"),
        (f"{SEARCH} --exclude zip,plam", "Did you mean 'plan'"),
        (f"{SEARCH} --weights plan", "weights must be finite"),
        (f"{SEARCH} --charset klingon", "klingon"),
        (f"{SEARCH} --sheet Data", "not a workbook"),
        (f"{SEARCH} --max_order 2", "No such option"),
        ("apply nowhere.json customers.csv", "nowhere.json"),
        ("apply customers.csv old.json", "not valid JSON"),
        ("apply newer.json customers.csv", "Upgrade corrviz"),
        ("apply old.json done.csv", "no column 'age'"),
        ("apply old.json words.csv", "should hold numbers"),
        ("apply old.json customers.csv", "already has a column named 'plan'"),
        ("samples spekt", "Did you mean 'spect'"),
        ("samples", "Name the sample"),
    ],
)
def test_bad_input_is_explained_and_no_output_is_touched(refused, command, message):
    refused(f"{command} --output out.csv", message)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{SEARCH} --output customers.csv", "never overwritten"),
        (f"{SEARCH} --save ./customers.csv", "never overwritten"),
        (f"{SEARCH} --report missing/report.html", "no folder"),
        (f"{SEARCH} --report .", "is a folder"),
        (f"{SEARCH} --output out.xls", ".xlsx"),
        (f"{SEARCH} --save out.csv --output ./out.csv", "--save and --output both name"),
        ("search done.csv --target churn --output out.csv", "column named 'feature_2'"),
        ("apply old.json customers.csv --output old.json", "never overwritten"),
        ("apply old.json customers.csv --output customers.csv", "never overwritten"),
    ],
)
def test_outputs_are_checked_before_the_search_starts(refused, monkeypatch, command, message):
    monkeypatch.setattr("corrviz.api.discover", lambda *_, **__: pytest.fail("searched"))
    refused(command, message)


def test_the_app_refuses_a_missing_file_and_a_port_in_use(refused):
    refused("app nowhere.csv", "nowhere.csv")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        refused(f"app --port {busy.getsockname()[1]}", "Choose another with --port")


def test_a_scheduler_that_does_not_answer_is_named(refused, monkeypatch):
    monkeypatch.setattr("corrviz.search.workers._CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        refused(f"{SEARCH} --scheduler {address}", f"No Dask scheduler answers at {address}")
