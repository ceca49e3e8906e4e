"""Tables as users hand them over: any library's, with columns found by name."""

import unicodedata
from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyarrow as pa

from corrviz.cells.text import quote
from corrviz.errors import CorrvizError, suggest


class Shared(dict[str, Any]):
    """A dict that copies share, since pandas deep-copies `attrs` each time a column is taken."""

    def __deepcopy__(self, memo: object) -> "Shared":
        return self


def is_table(table: object) -> bool:
    """Return whether `as_table` takes this."""
    if isinstance(table, pd.DataFrame):
        return True
    import narwhals as nw

    return isinstance(nw.from_native(table, pass_through=True), nw.DataFrame)


def as_table(table: Any) -> pd.DataFrame:
    """Return a pandas, polars or Arrow table as a DataFrame that shares its cells where it can.

    Of a DataFrame's `attrs`, only what `corrviz.read_table` recorded is kept.

    >>> as_table(pa.table({"id": [2**53 + 1, None]}))["id"].tolist()
    [9007199254740993, <NA>]
    """
    if not is_table(table):
        raise CorrvizError(
            f"The table must be a pandas DataFrame, or a polars or Arrow table, not "
            f"{type(table).__name__}. Read a file with corrviz.read_table first."
        )
    if not isinstance(table, pd.DataFrame):
        import narwhals as nw

        arrow = nw.from_native(table, eager_only=True).to_arrow()
        table = arrow.to_pandas()
        for at, cells in enumerate(arrow.columns):
            if pa.types.is_integer(cells.type) and cells.null_count:  # as floats, digits are lost
                table.isetitem(at, pd.array(cells, pd.ArrowDtype(cells.type)))
        texts = (pa.string(), pa.large_string(), pa.string_view())
        declared = {field.name: {"text": True} for field in arrow.schema if field.type in texts}
        table.attrs = {"corrviz": {"doubts": [], "spellings": declared}}
    table = table.copy(deep=False)
    table.attrs = {"corrviz": Shared(table.attrs["corrviz"])} if "corrviz" in table.attrs else {}
    return table


def locate(names: Iterable[str], table: pd.DataFrame) -> dict[str, int]:
    """Return each name's position in the table. Failing that, case and spaces may differ."""
    headers = [str(header) for header in table.columns]
    exact: dict[str, list[int]] = {}
    for position, header in enumerate(headers):
        exact.setdefault(header, []).append(position)
    found = {name: exact.get(name, []) for name in names}
    if not all(found.values()):
        # A header that one name matches exactly cannot stand in for another.
        loose = [None if header in found else _loosen(header) for header in headers]
        for name in [name for name, at in found.items() if not at]:
            key = _loosen(name)
            found[name] = [position for position, header in enumerate(loose) if header == key]
    if absent := [name for name, at in found.items() if not at]:
        others = [header for header in headers if header not in found]
        hint = f" {suggest(absent[0], others)}" if others and len(absent) == 1 else ""
        raise CorrvizError(
            f"The table has no column {quote(absent, 12)}, which the features need. "
            f"Add or rename {'them' if len(absent) > 1 else 'it'}.{hint if 'mean' in hint else ''}"
        )
    if repeated := [name for name, at in found.items() if len(at) > 1]:
        raise CorrvizError(f"The table has several columns named {quote(repeated)}. Rename them.")
    return {name: at[0] for name, at in found.items()}


def _loosen(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).casefold().strip("\ufeff")
    return " ".join(plain.replace("_", " ").split())
