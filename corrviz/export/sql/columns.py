"""The `Comparisons` of one column, as SQL. Each is true, or else false or unknown."""

import re
import unicodedata
from collections.abc import Iterable

from corrviz.cells import dates
from corrviz.cells.items import WORD_CHARACTERS
from corrviz.cells.text import of_texts
from corrviz.cells.values import TRUTHS
from corrviz.encoding import ColumnReader
from corrviz.errors import CorrvizError
from corrviz.export.inputs import as_numbers, caseless_categories
from corrviz.export.sql.databases import TITLES
from corrviz.export.sql.dialect import Dialect, is_among
from corrviz.formula import Value, show_value

ALIAS = "t"


class SqlColumn:
    """One column, read as its reader says. A comparison needs no brackets beside AND or OR."""

    def __init__(self, reader: ColumnReader, dialect: Dialect, *, has_words: bool = False) -> None:
        self.reader, self.dialect = reader, dialect
        # Unqualified, SQLite would take a misspelt "name" for a string and carry on.
        self.column = f"{ALIAS}.{dialect.name(reader.name)}"
        self.trimmed = dialect.trim(dialect.text(self.column))
        self.has_words = has_words  # whether a yes/no column was spelt out, when it was searched
        self.caseless, self.as_numbers = caseless_categories(reader), as_numbers(reader)

    def above(self, value: Value) -> str:
        return self._unless_code(f"{self._point()} > {self._literal(value)}")

    def at_most(self, value: Value) -> str:
        return self._unless_code(f"{self._point()} <= {self._literal(value)}")

    def at_least(self, value: Value) -> str:
        return self._unless_code(f"{self._point()} >= {self._literal(value)}")

    def below(self, value: Value) -> str:
        return self._unless_code(f"{self._point()} < {self._literal(value)}")

    def between(self, low: Value, high: Value) -> str:
        return f"({self.above(low)} AND {self._point()} <= {self._literal(high)})"

    def among(self, values: tuple[Value, ...]) -> str:
        if self.reader.kind == "category":
            return self._unless_code(self._among_categories(list(map(str, values))))
        if self.reader.kind == "boolean":
            return self._unless_code(_any(self._says(bool(value)) for value in values))
        return self._unless_code(is_among(self._point(), list(map(self._literal, values))))

    def has(self, items: tuple[Value, ...]) -> str:
        dialect, reader = self.dialect, self.reader
        if not dialect.converts_text:
            raise CorrvizError(
                f"There is no {TITLES[dialect.key]} SQL for the {reader.kind} in column "
                f"{reader.name!r}. Leave out the features that use it, or choose another dialect."
            )
        texts = list(map(str, items))
        if reader.kind == "words":
            words = [
                it.lower() for it in texts if re.fullmatch(f"[{WORD_CHARACTERS}]+", it.lower())
            ]
            lowered = f"LOWER({dialect.text(self.column)})"
            test = dialect.has_word(lowered, list(map(_in_any_case, words))) if words else "1 = 0"
        elif reader.separator is None:
            test = dialect.has_listed(self.column, _spellings(texts))
        else:
            tags = _spellings(tag for tag in texts if reader.separator not in tag)
            text = self._plain_inside(dialect.text(self.column), tags)
            test = dialect.has_tag(text, reader.separator, tags) if tags else "1 = 0"
        return self._unless_code(test)

    def missing(self) -> str:
        reader = self.reader
        if reader.kind in ("number", "date"):
            test = f"{self._point()} IS NULL"
        elif reader.kind == "boolean":
            test = self._negation(_any([self._says(True), self._says(False)]))
        else:
            is_list = reader.kind == "tags" and reader.separator is None
            empty = ["''", "'[]'", "'{}'"] if is_list else ["''"]
            test = is_among(f"COALESCE({self.trimmed}, '')", empty)
        return _any([*self._code_tests(), test])

    def _point(self) -> str:
        """Return the cell as a number or a time."""
        read = self.dialect.moment if self.reader.kind == "date" else self.dialect.number
        cell = read(self.column, self.reader)
        codes = [code for code in self.reader.missing_codes if isinstance(code, str)]
        if self.reader.kind == "date":
            codes += [show_value(it) for it in self.reader.missing_codes if isinstance(it, float)]
        if not codes or not self.dialect.converts_text:
            return cell
        # A code such as "n/a 2" must be set aside before it can stop the statement.
        is_code = is_among(self.trimmed, list(map(self.dialect.string, codes)))
        return f"CASE WHEN {is_code} THEN NULL ELSE {cell} END"

    def _literal(self, value: Value) -> str:
        if self.reader.kind != "date":
            return self.dialect.number_literal(float(value))
        point = dates.from_text(str(value))
        if point % self.dialect.finest_microseconds:
            raise CorrvizError(
                f"{TITLES[self.dialect.key]} compares times to the millisecond, too coarse for "
                f"{value} in column {self.reader.name!r}. Round the column's times and search "
                "again, or choose another dialect."
            )
        return self.dialect.moment_literal(dates.to_text(point))

    def _says(self, truth: bool) -> str:
        """Return whether a yes/no cell says this. A number counts as the nearer of 0 and 1."""
        dialect, sign = self.dialect, ">" if truth else "<="
        words = (word for word in TRUTHS if TRUTHS[word] == truth and word.isalpha())
        in_words = is_among(f"LOWER({self.trimmed})", dialect.truth_words(truth, words))
        if dialect.converts_text:
            return _any([in_words, f"{self._point()} {sign} 0.5"])
        # Redshift is reported to cast a Boolean to an integer, but not to text.
        return in_words if self.has_words else f"CAST({self.column} AS INTEGER) {sign} 0.5"

    def _among_categories(self, categories: list[str]) -> str:
        dialect = self.dialect
        text = self._plain_inside(self.trimmed, categories)
        exact = _spellings(it for it in categories if it not in self.caseless)
        lowered = [
            literal for it in categories if it in self.caseless for literal in self._cases(it)
        ]
        tests = [is_among(text, list(map(dialect.string, exact)))] if exact else []
        tests += [is_among(f"LOWER({text})", lowered)] if lowered else []
        numbers = [self.as_numbers[it] for it in categories if it in self.as_numbers]
        if numbers and dialect.converts_text:
            literals = [dialect.string(it + end) for it in numbers for end in ("", ".0")]
            tests.append(f"(NOT {dialect.is_text(self.column)} AND {is_among(text, literals)})")
        return _any(tests)

    def _cases(self, category: str) -> list[str]:
        """Return what LOWER may make of a category. Some databases lower only A to Z."""
        if category.isascii():
            return [self.dialect.string(category.lower())]
        forms = (category, category.lower(), category.upper(), category.capitalize())
        alike = _spellings(form for form in forms if form.lower() == category.lower())
        distinct = dict.fromkeys(form.encode(errors="replace").lower().decode() for form in alike)
        return [f"LOWER({self.dialect.text(self.dialect.string(form))})" for form in distinct]

    def _plain_inside(self, text: str, wanted: list[str]) -> str:
        """Give spaces and line ends within the text one spelling, if that can matter."""
        if any(" " in value for value in wanted):
            text = f"REPLACE({text}, {self.dialect.character(0xA0)}, ' ')"
        if any("\n" in value for value in wanted):
            crlf, lf = map(self.dialect.string, ("\r\n", "\n"))
            text = f"REPLACE({text}, {crlf}, {lf})"
        return text

    def _code_tests(self) -> list[str]:
        """Return tests, any of which shows that the cell is one of the column's missing codes."""
        reader, dialect = self.reader, self.dialect
        numbers = [code for code in reader.missing_codes if isinstance(code, float)]
        texts = [code for code in reader.missing_codes if isinstance(code, str)]
        if reader.kind == "date":
            moments = [it for it in dates.parse_dates(of_texts(texts)).values if it == it]
            literals = [self._literal(dates.to_text(moment)) for moment in moments]
            return [is_among(self._point(), literals)] if literals else []
        if reader.kind in ("number", "boolean"):  # `_point` has set aside those that are text
            return [is_among(self._point(), list(map(self._literal, numbers)))] if numbers else []
        spelt = dict.fromkeys([*texts, *map(show_value, numbers), *map(repr, numbers)])
        return [is_among(self.trimmed, list(map(dialect.string, spelt)))] if spelt else []

    def _unless_code(self, test: str) -> str:
        codes = self._code_tests()
        return f"({test} AND {self._negation(_any(codes))})" if codes else test

    def _negation(self, test: str) -> str:
        return negation(test, self.dialect)


def negation(test: str, dialect: Dialect) -> str:
    """Return the opposite of a test. NOT alone would leave SQL's unknown unknown."""
    return f"NOT COALESCE({test}, {dialect.false})"


def _any(tests: Iterable[str]) -> str:
    listed = list(tests) or ["1 = 0"]
    return listed[0] if len(listed) == 1 else f"({' OR '.join(listed)})"


def _spellings(texts: Iterable[str]) -> list[str]:
    """Return each text with its accents composed and decomposed, which few databases equate."""
    forms = (form for text in texts for form in (text, unicodedata.normalize("NFD", text)))
    return list(dict.fromkeys(forms))


def _in_any_case(word: str) -> str:
    """Return a pattern for a word in text of which only A to Z may have been lowered."""
    capitals = {it: it.upper() for it in word if not it.isascii() and it.upper().lower() == it}
    return "".join(f"[{it}{capitals[it]}]" if it in capitals else it for it in word)
