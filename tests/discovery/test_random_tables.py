"""On random tables and options, the figures of a finding are those of the rows that it selects."""

import numpy as np
import pandas as pd
import pytest

from corrviz import discover, load_features


def random_table(random):
    n = int(random.choice([12, 90, 700]))
    sizes = pd.Categorical(random.choice(list("SMLX"), n), list("SMLX"), ordered=True)
    table = pd.DataFrame(
        {
            "real": random.normal(size=n) * 10.0 ** random.integers(-3, 6),
            "count": random.poisson(3, n).astype(float),
            "coded": np.where(random.random(n) < 0.1, -9, random.integers(20, 60, n)),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(400, size=n), "D"),
            "city": random.choice(list("abcdefgh"), n),
            "size": sizes,
            "flag": random.random(n) < 0.4,
            "tags": [list(random.choice(list("pqrstu"), 2, replace=False)) for _ in range(n)],
        }
    )
    signs = [
        table.real.abs() < table.real.std(),
        table["count"].between(2, 4),
        table.coded > 45,
        table.day.dt.month.between(3, 6),
        table.city.isin(list("abc")),
        table["size"].isin(["M", "L"]),
        table.flag,
        table.tags.map(lambda tags: "p" in tags),
    ]
    chosen = np.array([signs[at] for at in random.choice(8, random.integers(1, 4), replace=False)])
    join = random.choice([np.logical_and, np.logical_or, np.logical_xor])
    y = join.reduce(chosen) ^ (random.random(n) < random.choice([0, 0.1]))
    y[:2] = True, False
    for name in random.choice(["real", "count", "day", "city", "size"], 2):
        table[name] = table[name].mask(random.random(n) < random.choice([0, 0.15]))
    return table.assign(y=y + random.normal(size=n) / 3 if random.random() < 0.25 else y)


def random_options(random, n):
    choices = {
        "types": [["or"], ["and"], ["xor"], ["and", "xor"], ["m_of_n", "or_of_ands"]],
        "negation": [False],
        "direction": ["positive", "negative"],
        "max_order": [1, 2],
        "min_support": [0.2],
        "encoding": ["quantiles:4", {"count": "categories"}],
        "weights": [random.uniform(0.5, 2, n)],
        "selection": ["diverse"],
    }
    drawn = (name for name in choices if random.random() < 0.25)
    return {name: choices[name][random.integers(len(choices[name]))] for name in drawn}


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(30))
def test_figures_are_those_of_the_saved_formulas_rows(seed):
    random = np.random.default_rng(seed)
    table = random_table(random)
    options = random_options(random, len(table))
    found = discover(table, "y", top=3, budget=2e7, n_jobs=1, **options)
    truths = load_features(found.features.to_json().encode()).transform(table) == 1
    weights = options.get("weights", np.ones(len(table)))
    sign = {"positive": 1, "negative": -1}.get(options.get("direction"))
    assert len(found) or sign
    for finding in found:
        truth = truths[finding.name]
        rates = [np.average(table.y[rows], weights=weights[rows]) for rows in (truth, ~truth)]
        assert (finding.n_true, finding.effect) == (truth.sum(), pytest.approx(rates[0] - rates[1]))
        assert finding.formula.order <= options.get("max_order", 99)
        assert min(finding.support, 1 - finding.support) >= options.get("min_support", 0) - 1e-9
        assert sign in (None, np.sign(finding.score))
        negated = any(condition.negated for condition in finding.formula.conditions)
        assert options.get("negation", True) or not negated
