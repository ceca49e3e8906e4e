"""The sample tables: eleven published ones, and five generated with a known answer."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from corrviz.errors import CorrvizError, suggest
from corrviz.tables.generated import ab_test, diagnoses, noisy_parity, planted_or, pure_noise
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
    `options` are the keywords of `corrviz.discover` that its question needs.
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
    options: dict[str, Any] = field(default_factory=dict, hash=False)


def _sample(name: str, about: dict[str, Any]) -> Sample:
    generator = _GENERATORS.get(name)
    path = None if generator else _FOLDER / f"{name}.csv"
    return Sample(nominal=tuple(about.pop("nominal", ())), path=path, generator=generator, **about)


_GENERATORS = {
    make.__name__: make for make in (planted_or, noisy_parity, pure_noise, diagnoses, ab_test)
}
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
