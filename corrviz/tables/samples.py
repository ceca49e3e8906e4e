"""The sample tables: ten real ones, and three generated with a known answer."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Mask, combine
from corrviz.errors import CorrvizError, suggest
from corrviz.formula import FormulaType
from corrviz.tables.read import read_table

_PACKAGE = Path(__file__).resolve().parents[1]
# The folder with app.py and sample_data/: inside the package in a wheel, beside it in a checkout.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
_FOLDER = APP_ROOT / "sample_data"


@dataclass(frozen=True)
class Sample:
    """A table to try corrviz on.

    `nominal` lists the number columns to treat as categories to get the paper's inputs, and
    `in_paper` says whether Drake & Ventura used the table. It has a `path` or a `generator`.
    """

    title: str
    description: str
    target: str
    positive: str | int
    credit: str
    path: Path | None = None
    nominal: tuple[str, ...] = ()
    in_paper: bool = False
    generator: Callable[[], pd.DataFrame] | None = None


def planted_or(
    n_rows: int = 5000,
    n_columns: int = 100,
    *,
    order: int = 8,
    density: float = 0.08,
    noise: float = 0.2,
    seed: int = 0,
) -> pd.DataFrame:
    """Return 0/1 columns ``x1``, ``x2``, ... and ``y``, the OR of `order` of them.

    Each column is 1 with chance `density`, and each label is flipped with chance `noise`.
    ``attrs["planted"]`` lists the columns of the OR.
    """
    return _planted("or", n_rows, n_columns, order, density, noise, seed)


def noisy_parity(
    n_rows: int = 2000, n_columns: int = 30, *, order: int = 3, noise: float = 0.1, seed: int = 0
) -> pd.DataFrame:
    """Like `planted_or`, with fair columns and their XOR."""
    return _planted("xor", n_rows, n_columns, order, 0.5, noise, seed)


def pure_noise(n_rows: int = 1000, n_columns: int = 30, *, seed: int = 0) -> pd.DataFrame:
    """Return fair 0/1 columns and a fair ``y`` that has nothing to do with them."""
    return _planted("xor", n_rows, n_columns, 0, 0.5, 0.5, seed)


def _planted(
    type: FormulaType,
    n_rows: int,
    n_columns: int,
    order: int,
    density: float,
    noise: float,
    seed: int,
) -> pd.DataFrame:
    if n_rows < 1 or not 0 <= order <= n_columns or not (0 <= density <= 1 and 0 <= noise <= 1):
        raise CorrvizError(
            "A generated table needs a row or more, an order no greater than its number of "
            "columns, and shares from 0 to 1."
        )
    generator = np.random.default_rng(seed)
    chosen = np.sort(generator.choice(n_columns, order, replace=False))
    columns: Mask = np.empty((n_columns + 1, n_rows), bool)
    for column in columns[:-1]:
        column[:] = generator.random(n_rows) < density
    columns[-1] = combine(type, columns[chosen]) ^ (generator.random(n_rows) < noise)
    names = [f"x{number}" for number in range(1, n_columns + 1)]
    table = pd.DataFrame(columns.view(np.int8).T, columns=[*names, "y"], copy=False)
    table.attrs["planted"] = [names[at] for at in chosen]
    return table


def _sample(name: str, about: dict[str, Any]) -> Sample:
    generator = _GENERATORS.get(name)
    path = None if generator else _FOLDER / f"{name}.csv"
    return Sample(nominal=tuple(about.pop("nominal", ())), path=path, generator=generator, **about)


_GENERATORS = {make.__name__: make for make in (planted_or, noisy_parity, pure_noise)}
_CATALOGUE = tomllib.loads((_FOLDER / "samples.toml").read_text(encoding="utf-8"))
SAMPLES = {name: _sample(name, about) for name, about in _CATALOGUE.items()}


def find_sample(name: str) -> Sample:
    """Return what is known of a sample, or raise an error that lists the near matches."""
    if name not in SAMPLES:
        raise CorrvizError(f"There is no sample {name!r}. {suggest(name, SAMPLES, most=20)}")
    return SAMPLES[name]


def load_sample(name: str) -> pd.DataFrame:
    """Return a sample table by name.

    Parameters
    ----------
    name : str
        A name that ``corrviz samples`` lists, such as ``"telco_churn"`` or ``"spect"``.

    Returns
    -------
    pandas.DataFrame
        A new copy of the table. Its target is the last column.

    Raises
    ------
    CorrvizError
        If there is no such sample. The message lists the near matches.

    Examples
    --------
    >>> load_sample("spect").shape
    (267, 23)
    """
    sample = find_sample(name)
    return sample.generator() if sample.generator else read_table(str(sample.path))
