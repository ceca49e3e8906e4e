"""Fitting an analyst's own rule to a table's columns, whose kinds `corrviz.col` cannot know."""

from dataclasses import replace

import numpy as np
import pandas as pd

from corrviz.cells import values
from corrviz.cells.clock import seconds_of
from corrviz.cells.items import as_word, split_words
from corrviz.cells.numerals import parse_numbers
from corrviz.cells.text import MISSING_WORDS, of_texts, tidy
from corrviz.encoding.derived import names_derived_from
from corrviz.encoding.encoder import Encoder
from corrviz.encoding.read_column import HOLDS
from corrviz.encoding.reader import ColumnReader
from corrviz.errors import CorrvizError, Mention, Message, suggest
from corrviz.formula import ITEM_KINDS, TESTS, Condition, Formula, Value, as_formula, show_value
from corrviz.formula.builder import Unbound
from corrviz.formula.conditions import reads_in_order


def bind(rule: Formula | Condition, encoder: Encoder) -> Formula:
    """Return a rule with its names and values as the encoder's columns have them.

    Only conditions written with `corrviz.col` change. Those that a search found, or that were
    loaded from a file, already say how their columns are read.

    Parameters
    ----------
    rule
        A formula, or one condition.
    encoder
        Fitted on the table that the rule is meant for.

    Returns
    -------
    Formula
        Of the same shape as `rule`.

    Raises
    ------
    CorrvizError
        For an unknown column or category, with its near matches, and for a test or a value that
        does not suit its column.

    Examples
    --------
    >>> from corrviz.formula import col
    >>> encoder = Encoder([ColumnReader("Zip", "category", categories=("01067", "10115"))])
    >>> print(bind(col("zip") == 1067, encoder))
    Zip = 01067
    """
    if not isinstance(rule, Formula | Condition):
        raise CorrvizError(f"{rule!r} is not a rule. Write one such as corrviz.col('age') > 40.")

    def leaf(condition: Condition) -> Condition | Formula:
        if not isinstance(condition, Unbound):
            return condition
        reader = _reader_named(condition.column, encoder)
        if condition.kind == "tags":
            reader = encoder.readers.get(names_derived_from(reader.name)[-1], reader)
        return reader.marked(_bind(condition, reader))

    return as_formula(
        as_formula(rule).fold(leaf, lambda node, parts: replace(node, parts=(*parts,)))
    )


def _reader_named(name: str, encoder: Encoder) -> ColumnReader:
    alike = [known for known in encoder.readers if known.casefold() == name.strip().casefold()]
    if name not in encoder.readers and len(alike) != 1:
        raise CorrvizError(f"There is no input column {name!r}. {suggest(name, encoder.readers)}")
    return encoder.readers[name if name in encoder.readers else alike[0]]


def _bind(asked: Condition, reader: ColumnReader) -> Condition:
    like = Condition(reader.name, reader.kind, "missing", (), asked.negated, bool(reader.blanks))
    if not asked.values:
        return replace(like, blanks=False)
    if (asked.kind in ITEM_KINDS) != (reader.kind in ITEM_KINDS):
        raise _wrong_test(asked, reader)
    if reader.kind in ITEM_KINDS:
        return replace(like, test=asked.test, values=_items(asked, reader))
    if reader.kind == "boolean":
        return _yes_or_no(asked, like, reader)
    ranks = TESTS[asked.test].ranks
    if reader.kind != "category":
        points = tuple(_point(value, reader) for value in asked.values)
        bound = replace(like, test=asked.test, values=points)
    elif not ranks or (reader.order and (asked.kind != "number" or reads_in_order(reader.order))):
        labels = tuple(_category(value, reader) for value in asked.values)
        bound = replace(like, test=asked.test, values=labels, order=reader.order if ranks else ())
    elif asked.kind == "number" and not parse_numbers(of_texts(reader.categories)).unread:
        bound = replace(like, kind="number", test=asked.test, values=asked.values)  # 01 to 12
    else:
        raise _wrong_test(asked, reader)
    if ranks and len(bound.values) == 2:  # ISO dates sort as text
        low, high = map(bound.order.index, bound.values) if bound.order else bound.values
        if low >= high:  # type: ignore[operator]
            raise CorrvizError(f"No cell can meet '{asked}'. Give the lower end first.")
    return bound


def _point(value: Value, reader: ColumnReader) -> Value:
    """Return a number or a date, reading text as the column's own cells were read."""
    if reader.kind == "number" and not isinstance(value, str):
        return float(value)
    if reader.clock:
        if np.isnan(seconds := seconds_of(tidy(str(value)), reader.clock)):
            raise _wrong_value(value, reader)
        return seconds
    reading = values.read_cells(of_texts([tidy(show_value(value))]), reader.kind, reader.style)
    if np.isnan(reading.values[0]):
        raise _wrong_value(value, reader)
    if reading.other is not None and reader.style is None:
        plain = "2024-03-01" if reader.kind == "date" else "1234.5, without quotes"
        raise CorrvizError(f"{value!r} can be read in two ways. Write it as in {plain}.")
    return values.to_value(reading.values[0], reader.kind)


def _category(value: Value, reader: ColumnReader) -> str:
    """Return the one category, tag or word that a value stands for."""
    text, known = tidy(show_value(value)), list(map(str, reader.categories or reader.order))
    if text in known or not known:  # the categories of a column that was left out are not kept
        return text
    if isinstance(value, str):
        fitting = [key for key in known if key.lower() == text.lower()]
    else:
        is_flag = isinstance(value, bool)
        read = values.truths_of(of_texts(known)) if is_flag else values.number_of_each(known)
        fitting = [key for key, number in zip(known, read, strict=True) if number == value]
    if len(fitting) != 1:
        noun = reader.kind.removesuffix("s")
        raise CorrvizError(
            f"Column {reader.name!r} has no {noun} {text!r}. {suggest(text, fitting or known)}"
        )
    return fitting[0]


def _yes_or_no(asked: Condition, like: Condition, reader: ColumnReader) -> Condition:
    """Turn any test of a yes/no column into a match, or into "is not missing"."""
    texts = [tidy(show_value(value)) for value in asked.values]
    if not TESTS[asked.test].ranks:
        if unknown := [text for text in texts if text.lower() not in values.TRUTHS]:
            raise _wrong_value(unknown[0], reader)
        passing = {bool(values.TRUTHS[text.lower()]) for text in texts}
    elif asked.kind in ("number", "boolean"):
        ends = list(map(float, asked.values))
        passing = {bit for bit in (False, True) if TESTS[asked.test].admits(bit, ends)}
    else:
        raise _wrong_test(asked, reader)
    if not passing:
        raise CorrvizError(f"No cell can meet '{asked}': the column holds only 0 and 1.")
    if len(passing) == 2:
        return replace(like, negated=not asked.negated, blanks=False)
    label = texts[0] if texts[0].isalpha() else ""
    return replace(like, test="in", values=tuple(passing), label=label)


def _items(asked: Condition, reader: ColumnReader) -> tuple[Value, ...]:
    item = tidy(str(asked.values[0]))
    if reader.kind == "words":
        item = as_word(item)
        is_whole = split_words(pd.Series([item])).names == [item]
    else:
        is_whole = not reader.separator or reader.separator not in item
    if not is_whole:
        raise CorrvizError(
            f"{item!r} is not one of the {reader.kind} in {reader.name!r}, but several or none. "
            "Ask for each with its own has(), and join them with & or |."
        )
    if (prefixes := tuple(reader.expand([item])[1])) or item in dict(reader.groups):
        if prefixes and not any(str(it).lower().startswith(prefixes) for it in reader.categories):
            raise CorrvizError(
                f"Column {reader.name!r} has no code that starts with {item[:-1]!r}."
            )
        return (item,)
    return (_category(item, reader),)


def _wrong_value(value: Value, reader: ColumnReader) -> CorrvizError:
    is_blank = str(value).lower() in MISSING_WORDS
    return CorrvizError(
        f"Column {reader.name!r} holds {HOLDS[reader.kind]}, so it cannot be compared with "
        f"{show_value(value)!r}.{' For missing cells, use is_missing().' * is_blank}"
    )


def _wrong_test(asked: Condition, reader: ColumnReader) -> CorrvizError:
    fault = (
        f"The rule '{asked}' does not suit column {reader.name!r}, which holds "
        f"{HOLDS.get(reader.kind, reader.kind)}. "
    )
    if reader.kind in ITEM_KINDS:
        return CorrvizError(f"{fault}Use has().")
    if reader.kind == "boolean":
        return CorrvizError(f"{fault}Use == True or == False.")
    wanted = {"tags": "tags", "number": "number"}.get(asked.kind, "ordinal:low,mid,high")
    remedy = Mention("encoding", {reader.name: wanted})
    return CorrvizError(Message(fault, "Use == or isin(), or set ", remedy, "."))
