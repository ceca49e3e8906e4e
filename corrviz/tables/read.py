"""Read a table from a file as people save it."""

import pandas as pd

from corrviz.encoding.frames import Shared
from corrviz.encoding.type_inference import settle, whole_if_possible
from corrviz.errors import Mention
from corrviz.files.headers import Header
from corrviz.files.source import Readable, format_of, open_source
from corrviz.files.trimming import name_columns, trim
from corrviz.options.reading import ReadOptions


def read_table(
    source: Readable,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    charset: str | None = None,
    header: Header = "auto",
    sheet: str | int | None = None,
    dayfirst: bool | None = None,
    as_text: bool = False,
    compact: bool = False,
) -> pd.DataFrame:
    """Read a CSV, TSV, gzip, Excel or Parquet file.

    The format is told from the file's first bytes. Whatever is not given is worked out from the
    file, and anything that could be read another way is listed as a doubt.

    Parameters
    ----------
    source : path, bytes or file object
        The file to read.
    separator : str, optional
        The character between cells, or ``"tab"``.
    decimal : {".", ","}, optional
        The decimal mark.
    charset : str, optional
        The text's character set, such as ``"cp1250"``.
    header : int, "auto" or None, default "auto"
        The line or sheet row with the column names, counted from 1, or None if there is none.
    sheet : str or int, optional
        A sheet's name, or its position counted from 0.
    dayfirst : bool, optional
        Whether 01/02/2024 is in February.
    as_text : bool, default False
        Return the same rows and columns, with the cells as they were typed.
    compact : bool, default False
        Let a text file's columns of single digits be ``int8``, which takes an eighth of the
        memory. Your own arithmetic on them may overflow.

    Returns
    -------
    pandas.DataFrame
        The table, with tidy and distinct column names. Its ``attrs["corrviz"]`` holds the
        ``"decisions"`` on how the file was read, the ``"doubts"`` as sentences, the ``"headers"``
        as typed, a workbook's ``"sheets"``, and the ``"spellings"`` of numbers and dates.

    Raises
    ------
    CorrvizError
        If the file is missing, damaged, too large or not a table, or an option is not valid.

    Examples
    --------
    >>> table = read_table(b"Sales;\\nzip;price\\n01067;1.234,50\\n80331;n/a\\n")
    >>> table["zip"].tolist(), table["price"].tolist()
    (['01067', '80331'], [1234.5, nan])
    """
    options = ReadOptions(
        separator=separator,
        decimal=decimal,
        charset=charset,
        header=header,
        sheet=sheet,
        dayfirst=dayfirst,
    )
    separator, header = options.separator, options.header
    file = open_source(source)
    format = format_of(file)
    if sheet is not None and format != "xlsx":
        raise file.error(
            f"is not a workbook, so it has no sheet {sheet!r}. Leave out ", Mention("sheet"), "."
        )
    # Each format's libraries load only when it is met, since start-up time counts.
    if format == "csv":
        from corrviz.files.delimited import read_delimited

        grid = read_delimited(
            file,
            separator=separator,
            decimal=decimal,
            charset=charset,
            header=header,
            as_text=as_text,
            compact=compact,
        )
    elif format == "xlsx":
        from corrviz.files.excel import read_workbook

        grid = read_workbook(file, sheet=sheet, header=header, decimal=decimal)
    else:
        from corrviz.files.parquet import read_parquet

        grid = read_parquet(file, as_text=as_text)
    n_read = len(grid.cells)
    if format != "parquet":
        trim(grid, "line" if format == "csv" else "row")
    if grid.cells.empty:
        raise file.error("has a header but no rows. Check how it was exported.")
    if not as_text:
        for line, at in grid.errors:
            if line in grid.cells.index and at in grid.cells:
                grid.cells.at[line, at] = None
    table = grid.cells.set_axis(name_columns(grid), axis="columns").reset_index(drop=True)
    spellings = Shared()
    if not as_text:
        if len(table) < n_read:  # the blanks of a dropped row made floats of whole numbers
            for name in table.select_dtypes(float):
                table[name] = whole_if_possible(table[name].to_numpy())
        spellings = settle(table, grid, decimal=decimal, dayfirst=dayfirst)
    headers = grid.headers and [grid.headers[at] for at in grid.cells]
    about = Shared(decisions=grid.decisions, doubts=grid.doubts, headers=headers)
    about.update(sheets=grid.sheets, spellings=spellings)
    table.attrs = {"corrviz": about}
    return table
