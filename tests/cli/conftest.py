import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from corrviz.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        environment = {"COLUMNS": "80", "FORCE_COLOR": None}
        result = CliRunner().invoke(main, arguments, env=environment, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def customers(tmp_path):
    """customers.csv, in which churn is exactly (age > 40 AND plan = basic)."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": rng.choice([25, 30, 40, 45, 60], 300),
            "plan": rng.choice(["basic", "pro", "max"], 300),
            "zip": rng.choice(["007", "010", "100"], 300),
            "spend": rng.choice(["1.50", "2.00", "9.90"], 300),
        }
    )
    table["churn"] = np.where((table["age"] > 40) & (table["plan"] == "basic"), "yes", "no")
    table.to_csv(tmp_path / "customers.csv", index=False)
    return table
