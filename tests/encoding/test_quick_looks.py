"""A quick look that spares a column its parsing never rules out what parsing would read."""

import numpy as np

from corrviz.cells.dates import both_orders, may_be_date
from corrviz.cells.numerals import may_be_number, parse_numbers
from corrviz.cells.text import of_texts
from corrviz.encoding.thresholds import tally


def random_texts(*parts):
    random = np.random.default_rng(0)
    return sorted({"".join(map(random.choice, parts)) for _ in range(3000)})


def test_every_number_may_be_a_number():
    texts = random_texts(
        ["", "", "-", "+ ", "(", "$", "US$", "R$ ", "CHF", "€", "−", "<", "x"],
        ["1", "12.5", "1,200", "1'000", "1 000,5", ".5", "3E-2", "Inf", "INFINITY", "１", "1_0"],
        ["", "", "%", " %", ")", "-", " EUR", "A$", "GBP)", "K", "+"],
    )
    read = [parse_numbers(of_texts(texts), mark, any_unit=True).values for mark in ".,"]
    is_number, may_be = ~np.isnan(read).all(axis=0), np.array(list(map(may_be_number, texts)))
    assert may_be[is_number].all() and is_number.sum() > 100 and (~may_be).sum() > 100


def test_every_date_may_be_a_date():
    texts = random_texts(
        ["", "", "Mon, ", "<"],
        ["2024-03-01", "1/2/24", "01.02.2024", "3rd March 2024", "Mar-2024", "20240301", "50K"],
        ["", "", "T10:30:00.123456Z", " 10:30", "T10:30+01:00", " at 9:15 p.m.", "x"],
    )
    is_date = ~np.isnan(list(both_orders(of_texts(texts)).values())).all(axis=0)
    may_be = np.array(list(map(may_be_date, texts)))
    assert may_be[is_date].all() and is_date.sum() > 30 and (~may_be).sum() > 30


def test_a_tally_counts_each_value_but_nan():
    random = np.random.default_rng(0)
    for size in (0, 1, 2, 3, 5, 40):
        for _ in range(20):
            values = random.choice([np.nan, -np.inf, np.inf, 0, 1.5, 2], size).tolist()
            levels = sorted({value for value in values if value == value})
            found = [part.tolist() for part in tally(np.array(values), None)]
            assert found == [levels, list(map(values.count, levels))]
