"""The `Comparisons` of one column, as SQL. Each is true, or else false or unknown."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np

from corrviz.cells import dates
from corrviz.cells.clock import seconds_of
from corrviz.cells.items import OTHER_SEPARATORS, WORD_CHARACTERS, as_word
from corrviz.cells.text import of_texts
from corrviz.cells.values import TRUTHS
from corrviz.encoding import ColumnReader
from corrviz.errors import CorrvizError
from corrviz.export.inputs import as_numbers, caseless_categories, other_spellings
from corrviz.export.sql.databases import TITLES
from corrviz.export.sql.dialect import ALIAS, Dialect, any_of, is_among
from corrviz.export.sql.notes import conversions, expectation
from corrviz.export.sql.spellings import Spellings
from corrviz.formula import Value, show_value
from corrviz.formula.conditions import SIGNS


class Reversible(str):
    """A test that has a plainer `opposite` than `negation` would write."""

    opposite: str

    def __new__(cls, test: str, opposite: str) -> Self:
        self = super().__new__(cls, test)
        self.opposite = opposite
        return self


class SqlColumn:
    """One column of any type, read as its reader says.

    A comparison needs no brackets beside AND or OR. `labels` are the words with which a yes/no
    column was spelt out, when it was searched.
    """

    def __init__(
        self, reader: ColumnReader, dialect: Dialect, labels: Mapping[bool, str] | None = None
    ) -> None:
        self.reader, self.dialect, self.labels = reader, dialect, labels or {}
        # Unqualified, SQLite would take a misspelt "name" for a string and carry on.
        self.column = f"{ALIAS}.{dialect.name(reader.name)}"
        self.trimmed = dialect.trim(dialect.text(self.column))
        self.caseless, self.as_numbers = caseless_categories(reader), as_numbers(reader)
        self.other_spellings = other_spellings(reader)

    def notes(self) -> list[str]:
        """Return sentences to follow the column's name: what it must hold, then any advice."""
        wanted = expectation(self.reader, self.dialect, bool(self.labels))
        return [f"must hold {wanted}", *conversions(self.reader, self.dialect)]

    def checks(self) -> list[tuple[str, str]]:
        """Return tests for cells that the comparisons so far misread, each with its error."""
        return []

    def between(self, low: Value, high: Value) -> str:
        return f"({self.compare('>', low)} AND {self.compare('<=', high)})"

    def outside(self, low: Value, high: Value) -> str:
        return any_of([self.compare("<=", low), self.compare(">", high)])

    def among(self, values: tuple[Value, ...]) -> str:
        if self.reader.kind == "category":
            return self.unless_code(self._among_categories(list(map(str, values))))
        if self.reader.kind == "boolean":
            return self.unless_code(any_of(self._says(bool(value)) for value in values))
        return self.unless_code(self._equals(list(values)))

    def has(self, items: tuple[Value, ...]) -> str:
        dialect, reader = self.dialect, self.reader
        if not dialect.converts_text:
            raise CorrvizError(
                f"There is no {TITLES[dialect.key]} SQL for the {reader.kind} in column "
                f"{reader.name!r}. Leave out the features that use it, or choose another dialect."
            )
        texts, prefixes = map(list, reader.expand(items))
        if reader.kind == "words":
            words = [it for it in map(as_word, texts) if re.fullmatch(f"[{WORD_CHARACTERS}]+", it)]
            text = dialect.text(self.column)
            if any("i" in word for word in words):  # an İ may be stored as an I and its dot
                text = f"REPLACE({text}, {dialect.string('I' + chr(0x307))}, 'i')"
            test = dialect.has_word(text, Spellings.of_words(words)) if words else "1 = 0"
        elif reader.separator is None:
            test = dialect.has_listed(
                self.column, Spellings(texts, self.caseless, prefixes=prefixes)
            )
        else:
            whole = [it for it in texts if reader.separator not in it]
            tags = Spellings(whole, self.caseless, prefixes=prefixes)
            test = (
                dialect.has_tag(self.column, reader.separator, tags)
                if whole or prefixes
                else "1 = 0"
            )
        return self.unless_code(test)

    def guard(self) -> str | None:
        """Return a CASE's branch that stops at lists or tags that are written in another way."""
        dialect, column, separator = self.dialect, self.column, self.reader.separator
        if self.reader.kind != "tags":
            # Whole lists that are categories were spelt by Python, unlike an array or JSON.
            known = [str(it) for it in self.reader.categories]
            if not (
                known and dialect.converts_text and all(it[:2] in ("['", '["') for it in known)
            ):
                return None
            text = dialect.text(column)
            is_foreign = f"{text} LIKE '___%' AND NOT {dialect.contains(text, chr(39))}"
        elif separator is None:
            is_foreign = f"NOT {any_of([self.missing(), dialect.is_list(column)])}"
        else:
            text, is_list = dialect.text(column), dialect.is_bracketed(column)
            others = "".join(it for it in OTHER_SEPARATORS if it not in (separator, " "))
            # One tag may hold a comma or start with a bracket, so the whole column decides.
            is_native = f"REPLACE({text}, {dialect.string(separator)}, '') <> {text}"
            is_suspect = [is_list, dialect.contains(text, f"[{others}]")]
            source, how = f"FROM {dialect.source} AS {ALIAS}", self.reader.gathering
            if how and how.item == self.reader.name and not how.outcomes_by:  # or is it the log?
                several = (
                    f"GROUP BY {ALIAS}.{dialect.name(how.by)} HAVING COUNT(DISTINCT {text}) > 1"
                )
                is_suspect.append(f"EXISTS (SELECT 1 {source} {several})")
            has_native = f"EXISTS (SELECT 1 {source} WHERE {is_native} AND NOT {is_list})"
            is_foreign = f"NOT {has_native} AND {any_of(is_suspect)}"
        return f"WHEN {is_foreign} THEN {dialect.refuse(column, 'INTEGER')}"

    def missing(self) -> str:
        reader = self.reader
        if reader.kind in ("number", "date"):
            test = f"{self.point()} IS NULL"
        elif reader.kind == "boolean":
            test = self._negation(any_of([self._says(True), self._says(False)]))
        else:
            is_list = reader.kind == "tags" and reader.separator is None
            empty = ["''", "'[]'", "'{}'", "'()'", "'set()'"] if is_list else ["''"]
            test = is_among(f"COALESCE({self.trimmed}, '')", empty)
            if reader.kind == "category" and self.dialect.converts_text:
                is_nan = f"LOWER({self.dialect.text(self.column)}) = 'nan'"
                test = any_of([test, f"({is_nan} AND NOT {self.dialect.is_text(self.column)})"])
        return any_of([*self._code_tests(), test])

    def compare(self, sign: str, value: Value) -> str:
        test = f"{self.point()} {sign} {self.dialect.threshold(sign, self._value_literals(value))}"
        if nearest := self._nearest_float32(value):
            is_nearest, stored, meant = nearest
            as_stored, as_meant = (SIGNS[sign](it, value) for it in (stored, meant))
            if as_meant and not as_stored:
                test = any_of([test, is_nearest])
            elif as_stored and not as_meant:
                test = f"({test} AND {self._negation(is_nearest)})"
        return self.unless_code(test)

    def _equals(self, values: list[Value]) -> str:
        nearest = ((self._nearest_float32(value), value) for value in values)
        widened = [it[0] for it, value in nearest if it and it[2] == value]
        literals = [literal for value in values for literal in self._value_literals(value)]
        return any_of([is_among(self.point(), literals), *widened])

    def _nearest_float32(self, value: Value) -> tuple[str, float, float] | None:
        """Return a test for the nearest 32-bit float, its value, and the number it stands for.

        To corrviz a 32-bit 0.1 is 0.1, and to a database it may be 0.10000000149. Every other such
        float is on the same side of `value` in both.
        """
        if isinstance(value, str) or not abs(value) < 2**24:
            return None
        stored, meant = float(np.float32(value)), float(str(np.float32(value)))
        literal = self.dialect.number_literal(stored)
        test = self.dialect.is_float32(self.column, literal)
        if self.reader.float32:
            test = any_of(filter(None, [test, f"{self.point()} = {literal}"]))
        return (test, stored, meant) if test and stored != meant else None

    def point(self) -> str:
        """Return the cell as a number or a time."""
        read = self.dialect.moment if self.reader.kind == "date" else self.dialect.number
        cell = (self.dialect.seconds if self.reader.clock else read)(self.column, self.reader)
        codes = [code for code in self.reader.missing_codes if isinstance(code, str)]
        if self.reader.kind == "date":
            codes += [show_value(it) for it in self.reader.missing_codes if isinstance(it, float)]
        if not codes or not self.dialect.converts_text:
            return cell
        # A code such as "n/a 2" must be set aside before it can stop the statement.
        is_code = is_among(self.trimmed, list(map(self.dialect.string, codes)))
        return f"CASE WHEN {is_code} THEN NULL ELSE {cell} END"

    def wall_clock(self, zone: str) -> str:
        """Return the cell as the clocks of a time zone show it."""
        return self.dialect.wall_clock(self.point(), zone, self.column)

    def _value_literals(self, value: Value) -> list[str]:
        if self.reader.kind != "date":
            return self.dialect.number_literals(float(value))
        return [self.dialect.moment_literal(self.iso(dates.from_text(str(value))))]

    def iso(self, point: float) -> str:
        """Return a time as text, unless it is finer than the database can compare."""
        value = dates.to_text(point)
        if point % self.dialect.finest_microseconds:
            raise CorrvizError(
                f"{TITLES[self.dialect.key]} compares times to the millisecond, too coarse for "
                f"{value} in column {self.reader.name!r}. Round the column's times and search "
                "again, or choose another dialect."
            )
        return value

    def _says(self, truth: bool) -> str:
        """Return whether a yes/no cell says this. A number counts as the nearer of 0 and 1."""
        dialect, sign = self.dialect, ">" if truth else "<="
        words = (word for word in TRUTHS if TRUTHS[word] == truth and word.isalpha())
        in_words = is_among(f"LOWER({self.trimmed})", dialect.truth_words(truth, words))
        if dialect.converts_text:
            return any_of([in_words, f"{self.point()} {sign} 0.5"])
        # Redshift is reported to cast a Boolean to an integer, but not to text.
        return in_words if self.labels else f"CAST({self.column} AS INTEGER) {sign} 0.5"

    def _among_categories(self, categories: list[str]) -> str:
        """Match the text; and a number, time or duration by its value, however it is written."""
        dialect, reader = self.dialect, self.reader
        others = [self.other_spellings[it] for it in categories if it in self.other_spellings]
        tests = [dialect.is_spelt(self.trimmed, Spellings([*categories, *others], self.caseless))]
        numbers: list[Value] = [self.as_numbers[it] for it in categories if it in self.as_numbers]
        if numbers and dialect.converts_text:
            typed = SqlColumn(ColumnReader(reader.name, "number", float32=reader.float32), dialect)
            test = typed._equals(numbers)
            tests.append(f"CASE WHEN {dialect.is_text(self.column)} THEN 1 = 0 ELSE {test} END")
        if all(
            re.fullmatch(r"\d{4}-\d\d-\d\d( [\d:]{8}([-+][\d:]{5})?)?", it) for it in categories
        ):
            moments = dates.parse_dates(of_texts(categories)).values
            timed = SqlColumn(replace(reader, kind="date", lenient=True), dialect)
            tests.append(timed._equals([dates.to_text(it) for it in moments if it == it]))
        if dialect.converts_text and all(re.match(r"-?\d+ days \+?\d\d:", it) for it in categories):
            spans = SqlColumn(replace(reader, kind="number", clock="days", lenient=True), dialect)
            tests.append(
                spans._equals([it for text in categories if (it := seconds_of(text, "days")) == it])
            )
        return any_of(tests)

    def _code_tests(self) -> list[str]:
        """Return tests, any of which shows that the cell is one of the column's missing codes."""
        reader, dialect = self.reader, self.dialect
        numbers = [code for code in reader.missing_codes if isinstance(code, float)]
        texts = [code for code in reader.missing_codes if isinstance(code, str)]
        if reader.kind == "date":
            moments = [it for it in dates.parse_dates(of_texts(texts)).values if it == it]
            return [self._equals(list(map(dates.to_text, moments)))] if moments else []
        if reader.kind in ("number", "boolean"):  # `point` has set aside those that are text
            return [self._equals([*numbers])] if numbers else []
        spelt = self.spelt_codes()
        return [is_among(self.trimmed, list(map(dialect.string, spelt)))] if spelt else []

    def spelt_codes(self) -> list[str]:
        """Return the missing codes as text may have them."""
        codes = self.reader.missing_codes
        return list(dict.fromkeys([*map(show_value, codes), *map(str, codes)]))

    def unless_code(self, test: str) -> str:
        codes = self._code_tests()
        return f"({test} AND {self._negation(any_of(codes))})" if codes else test

    def _negation(self, test: str) -> str:
        return negation(test, self.dialect)


def negation(test: str, dialect: Dialect) -> str:
    """Return the opposite of a test. NOT alone would leave SQL's unknown unknown."""
    if isinstance(test, Reversible):
        return test.opposite
    return f"NOT COALESCE({test}, {dialect.false})"
