"""The sample tables: ten real ones, and three generated with a known answer."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from corrviz.bits import Mask, combine
from corrviz.errors import CorrvizError, suggest
from corrviz.formula import FormulaType
from corrviz.tables.read import read_table

_PACKAGE = Path(__file__).resolve().parents[1]
# The folder with app.py and sample_data/: inside the package in a wheel, beside it in a checkout.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent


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


def _uci(
    name: str,
    title: str,
    description: str,
    target: tuple[str, str | int],
    creators: str,
    nominal: tuple[str, ...] = (),
) -> dict[str, Sample]:
    credit = f"{creators}; UCI Machine Learning Repository"
    path = APP_ROOT / "sample_data" / f"{name}.csv"
    return {name: Sample(title, description, *target, credit, path, nominal, in_paper=True)}


def _generated(make: Callable[[], pd.DataFrame], title: str, description: str) -> dict[str, Sample]:
    return {make.__name__: Sample(title, description, "y", 1, "Generated", generator=make)}


_WISCONSIN = "William Wolberg, Nick Street and Olvi Mangasarian"

SAMPLES: dict[str, Sample] = {
    "telco_churn": Sample(
        "Telco churn",
        "7,043 customers of a fictional phone company, their contracts and services, and who left.",
        "churn",
        "Yes",
        "IBM Watson Analytics sample data",
        APP_ROOT / "sample_data" / "telco_churn.csv",
    ),
    **_uci(
        "spect",
        "SPECT heart scans",
        "267 patients and 22 yes/no patterns in their scans. The paper found an OR of eight here.",
        ("OVERALL_DIAGNOSIS", 1),
        "Krzysztof Cios, Lukasz Kurgan and Lucy Goodenday",
    ),
    **_uci(
        "chess",
        "Chess endgames",
        "3,196 positions of king and rook against king and pawn, and whether White can win.",
        ("class", "won"),
        "Alen Shapiro, donated by Rob Holte",
    ),
    **_uci(
        "german_numeric",
        "German credit",
        "1,000 loan applicants described by 24 numbers, each rated a good or a bad risk.",
        ("credit_risk", "bad"),
        "Hans Hofmann, in Strathclyde University's numeric version",
    ),
    **_uci(
        "heart_statlog",
        "Heart disease",
        "270 patients, 13 clinical measurements, and whether heart disease is present.",
        ("heart_disease", "present"),
        "The Statlog project, from Robert Detrano's Cleveland data",
        ("chest_pain_type", "resting_ecg", "thal"),
    ),
    **_uci(
        "pima",
        "Pima diabetes",
        "768 women, 8 measurements, and the result of a diabetes test.",
        ("class", "tested_positive"),
        "National Institute of Diabetes and Digestive and Kidney Diseases",
    ),
    **_uci(
        "voting",
        "Congressional votes",
        "435 members of the US House in 1984, 16 of their votes (some missing), and their party.",
        ("party", "republican"),
        "Congressional Quarterly Almanac, donated by Jeff Schlimmer",
    ),
    **_uci(
        "wisconsin_original",
        "Breast cancer, original (Wisc 1)",
        "699 tissue samples graded from 1 to 10 on nine traits, benign or malignant.",
        ("class", "malignant"),
        "William Wolberg, University of Wisconsin Hospitals",
        (
            *("clump_thickness", "cell_size_uniformity", "cell_shape_uniformity"),
            *("marginal_adhesion", "single_epithelial_cell_size", "bare_nuclei"),
            *("bland_chromatin", "normal_nucleoli", "mitoses"),
        ),
    ),
    **_uci(
        "wpbc",
        "Breast cancer, prognosis (Wisc 2)",
        "198 patients, 33 numbers, and whether the cancer recurred. The time column leaks that.",
        ("outcome", "R"),
        _WISCONSIN,
    ),
    **_uci(
        "wdbc",
        "Breast cancer, diagnosis (Wisc 3)",
        "569 biopsies, 30 measurements of cell nuclei, benign (B) or malignant (M).",
        ("diagnosis", "M"),
        _WISCONSIN,
    ),
    **_generated(
        planted_or,
        "Planted OR",
        "5,000 generated rows. The target is the OR of 8 of 100 columns, with 20% of it flipped.",
    ),
    **_generated(
        noisy_parity,
        "Noisy parity",
        "2,000 generated rows. The target is the XOR of 3 of 30 columns, with 10% of it flipped.",
    ),
    **_generated(
        pure_noise,
        "Pure noise",
        "1,000 rows of coin flips in 30 columns and a target. Nothing should be significant.",
    ),
}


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
    if name not in SAMPLES:
        raise CorrvizError(f"There is no sample {name!r}. {suggest(name, SAMPLES, most=20)}")
    sample = SAMPLES[name]
    return sample.generator() if sample.generator else read_table(str(sample.path))
